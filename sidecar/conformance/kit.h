#pragma once

#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "rpc/address.h"

namespace graphsink::conformance {

struct Options {
  // One of these, or both.
  std::optional<rpc::Address> address;
  std::vector<std::string> command;

  // The store must keep its rows and checkpoints through kill -9.
  bool durable = false;
  // Write to a store that already holds data.
  bool allow_data = false;
  uint64_t seed = 1;
  std::string junit_path;
};

// Tests a store as a black box, and prints each check's result to `out`. OK if every check passed,
// but for kill -9 when there is no command.
absl::Status Run(const Options& options, std::ostream& out);

}  // namespace graphsink::conformance
