#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kafka/options.h"
#include "pipeline/store.h"

namespace graphsink {

struct TopicStoreOptions {
  kafka::Options kafka;
  std::string topic;
  // Its offsets are the checkpoints, and it is the transactional id.
  std::string group;
  // The topics that are read. Checkpoints of other sources are kept in memory only.
  std::vector<std::string> source_topics;
  Duration timeout{};
  // Whether a mapping makes the deltas. Then the topic's headers are read for earlier rules.
  bool mapped = false;
};

// Publishes each batch to a topic, in one transaction with its checkpoints. It leaves out a delta
// unless it is newer than what the topic has under its key. Fails only on wrong options.
absl::StatusOr<std::unique_ptr<Store>> OpenTopicStore(TopicStoreOptions options);

}  // namespace graphsink
