#pragma once

#include <optional>
#include <string>
#include <vector>

#include "conformance/row.h"

namespace graphsink::conformance {

// Why a check failed. Each part is printable, and any but `why` may be empty.
struct Failure {
  std::string why;
  std::vector<std::string> sent;
  std::string expected;
  std::string found;
};

// The first few rows, a line each.
std::vector<std::string> List(const History& sent);

// The first difference between two sets of elements, with the mistake that it points to.
std::optional<Failure> Compare(Rows expected, const Rows& found, const History& sent);

}  // namespace graphsink::conformance
