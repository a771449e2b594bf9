#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kafka/options.h"

namespace graphsink {

struct TopicOptions {
  kafka::Options kafka;
  std::vector<std::string> topics;
  // The sidecars of a shared store split the partitions in this group.
  std::string group;
  // Whether the sidecar of a private store commits its offsets to the group too.
  bool commit_if_private = false;
  // Threads that fetch and decode. Each costs a connection to every broker, and some memory.
  int readers = 2;
  // Read on where records were removed before the store had them.
  bool accept_gap = false;
  // Whether the records are graph deltas, rather than events for a mapping or a consumer.
  bool deltas = true;
  // For messages.
  int32_t sink_version = 1;
};

}  // namespace graphsink
