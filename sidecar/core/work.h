#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/events.h"
#include "delta/batch_builder.h"

// What the core asks its caller to do.
namespace graphsink {

// Replaces the partition's previous order.
struct ReadOrder {
  PartitionId partition;
  std::string source_id;
  Epoch epoch = 0;
  // Where to read from. Absent means stop.
  std::optional<Position> from;
};

// A line for the log.
struct Notice {
  enum class Level : uint8_t { kInfo, kWarning, kError };

  Level level = Level::kInfo;
  std::string text;
};

struct Work {
  // In order.
  std::vector<ReadOrder> orders;
  std::vector<Notice> notices;
  // Ask the store's Status now, rather than at the usual time.
  bool probe = false;
};

// The records of one batch. It never changes, so a sender reads it without a lock.
struct Plan {
  struct Part {
    PartitionId partition;
    Epoch epoch = 0;
    // Adjacent, and never empty.
    std::vector<Slice> slices;
  };

  // The batch is valid while the plan is, until the builder's next.
  const Batch& Build(BatchBuilder& builder) const {
    std::vector<std::span<const Slice>> slices;
    slices.reserve(parts.size());
    for (const Part& part : parts) slices.emplace_back(part.slices);
    return builder.Build(slices, ranges);
  }

  std::vector<Part> parts;
  std::vector<Range> ranges;
};

}  // namespace graphsink
