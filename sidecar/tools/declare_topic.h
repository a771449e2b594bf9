#pragma once

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "kafka/options.h"

namespace graphsink {

struct TopicShape {
  // 0 means 8 for a new topic.
  int32_t partitions = 0;
  // -1 means the broker's default.
  int32_t replication = -1;
};

// Creates the topic compacted, or makes it compacted. Returns a line that says what was done.
absl::StatusOr<std::string> DeclareTopic(const kafka::Options& options, const std::string& topic,
                                         TopicShape shape);

}  // namespace graphsink
