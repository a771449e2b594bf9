#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "core/events.h"

namespace graphsink::kafka {

// A group's offset for one partition.
struct Committed {
  int64_t offset = 0;
  // Text with no NUL. Brokers take 4,096 bytes by default.
  std::string note;

  bool operator==(const Committed&) const = default;
};

using GroupOffsets = std::map<PartitionId, Committed>;

}  // namespace graphsink::kafka
