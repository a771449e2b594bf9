#pragma once

#include <cstdint>
#include <string>

#include "core/backoff.h"

namespace graphsink {

// What a sidecar's status says that the core does not know.
struct SinkIdentity {
  std::string name;
  int32_t version = 1;
  std::string group;
  // If false, the group is used only with a shared store.
  bool always_uses_group = false;
  std::string store_address;
  // Empty if there is no consumer.
  std::string consumer_address;
  Instant started = Clock::now();
};

}  // namespace graphsink
