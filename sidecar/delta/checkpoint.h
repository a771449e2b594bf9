#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "delta/record.h"

// The checkpoint types of store.proto, which explains them.
namespace graphsink {

struct CheckpointKey {
  std::string sink_name;
  int32_t sink_version = 0;
  std::string source_id;
  int32_t partition = 0;

  auto operator<=>(const CheckpointKey&) const = default;
};

struct Checkpoint {
  CheckpointKey key;
  std::string source_name;
  Position position;
};

struct Range {
  int64_t from = 0;
  Checkpoint to;
};

}  // namespace graphsink
