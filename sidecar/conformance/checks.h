#pragma once

#include <functional>
#include <string>
#include <vector>

#include "conformance/trial.h"

namespace graphsink::conformance {

struct Check {
  enum class Needs : uint8_t { kStoreOnly, kReader, kReaderAndCommand };

  std::string name;
  Needs needs = Needs::kReader;
  std::function<Verdict(Subject&)> run;
};

using Checks = std::vector<Check>;

// What the contract says a store holds, case by case and in random histories.
Checks ContractChecks();
Checks CheckpointChecks();
Checks ReaderChecks();
// Races, and kill -9.
Checks FaultChecks();

}  // namespace graphsink::conformance
