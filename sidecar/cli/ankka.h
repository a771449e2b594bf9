#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

// Running where ankka's graph sink runs, from the variables that it is given.
namespace graphsink::cli {

struct AnkkaSink {
  // A flag of `run`, without its dashes.
  struct Default {
    std::string flag;
    std::vector<std::string> values;
    std::string variable;
  };
  std::vector<Default> defaults;
  // "ankka.PROJECT.SERVICE", or empty if the service has no certificate.
  std::string service;

  // The one that ankka's sink has at this version, which the broker's ACLs allow. Needs `service`.
  [[nodiscard]] std::string Group(int32_t version) const;
};

// Returns a variable's value, or null.
using Environment = std::function<const char*(const char*)>;

// Has no defaults unless ANKKA_GRAPH_SINK_TOPIC is set.
absl::StatusOr<AnkkaSink> ReadAnkkaVariables(const Environment& environment);

}  // namespace graphsink::cli
