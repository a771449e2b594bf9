#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/events.h"

namespace graphsink {

// Names one record for good, in --skip and in a dead letter's key: TOPIC:PARTITION:OFFSET[@ID].
struct RecordName {
  static std::optional<RecordName> Parse(std::string_view text);
  [[nodiscard]] std::string Text() const;
  // Whether it names a record of the source that has this id now.
  [[nodiscard]] bool Fits(std::string_view source_id) const {
    return topic_id.empty() || topic_id == source_id;
  }

  PartitionId partition;
  int64_t offset = 0;
  // The topic's id, if the name is not to fit a topic that replaces it.
  std::string topic_id;
};

}  // namespace graphsink
