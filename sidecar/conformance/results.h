#pragma once

#include <cstdint>
#include <ostream>
#include <span>
#include <string>

#include "conformance/diagnosis.h"
#include "core/backoff.h"

namespace graphsink::conformance {

struct Result {
  enum class Outcome : uint8_t { kPassed, kFailed, kNotRun };

  std::string group;
  std::string name;
  Outcome outcome = Outcome::kPassed;
  // For one that was not run, only `why`.
  Failure failure;
  Duration time{};
};

void Print(const Result& result, std::ostream& out);

// "41 passed, 1 failed, 1 not run"
std::string Summary(std::span<const Result> results);

// A check that was not run is "skipped".
void WriteJUnit(std::span<const Result> results, std::ostream& out);

}  // namespace graphsink::conformance
