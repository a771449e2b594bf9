#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include "core/work.h"

namespace graphsink {

// What all partitions share with their coordinator.
struct PartitionContext {
  void Note(Notice::Level level, std::string text) {
    work.notices.push_back({.level = level, .text = std::move(text)});
  }

  Work work;
  Epoch last_epoch = 0;
  // Status calls begun so far.
  uint64_t probes = 0;
  int64_t rewinds = 0;
  int64_t holds = 0;
  // How many records of a partition may go to the dead-letter topic in a row. 0 if there is none.
  int dead_letter_limit = 0;
};

// Which partition it is.
struct PartitionName {
  PartitionId id;
  SourceKind kind = SourceKind::kTopic;
  // The source's own, which changes when a topic is re-created.
  std::string source_id;
};

}  // namespace graphsink
