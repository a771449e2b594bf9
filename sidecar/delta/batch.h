#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "delta/checkpoint.h"
#include "delta/delta.h"

namespace graphsink {

// What a store is given in one call: at most one delta an element. It owns no delta.
struct Batch {
  // Deltas that share their element kind, shape and deleted mark. Never empty.
  using Group = std::vector<const Delta*>;

  std::vector<Range> ranges;
  // Nodes before edges, so that a store makes no placeholder for a node in the same batch.
  std::vector<Group> groups;
  // In each partition's order. They are not rows.
  std::vector<const Delta*> messages;
};

// Indexes of a batch's rows, counted through its groups in order.
using RowIndexes = std::vector<uint32_t>;

}  // namespace graphsink
