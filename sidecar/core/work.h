#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/events.h"
#include "delta/batch_builder.h"

// What the core asks its caller to do.
namespace graphsink {

// Why a record is to give no delta.
struct Pass {
  Fate fate = Fate::kSkipped;
  std::string reason;
};

// By offset.
using Passes = std::map<int64_t, Pass>;

// Replaces the partition's previous order of the same kind.
struct ReadOrder {
  PartitionId partition;
  std::string source_id;
  Epoch epoch = 0;
  // Where to read from. Absent means stop.
  std::optional<Position> from;
  // Null if there are none.
  std::shared_ptr<const Passes> passes;
  // How many of the records just before `from` went to the dead-letter topic.
  int dead_letters_in_a_row = 0;
  // Broken records from here on stop the reading. While the store fails on a record, each try would
  // otherwise set all that follows it aside again.
  int64_t dead_letters_until = INT64_MAX;
  // Whether it is for a search, beside the main reading. A search begins at a blamed record.
  bool search = false;
  // Whether the search notes valid records too, since the store may go on to reject some of them.
  bool notes_valid = false;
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
  std::vector<Refusal> refusals;
  // The store has the pushes before this offset, but for those among the refusals.
  int64_t pushed_to = 0;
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

  // An upper bound on the size of the encoded batch's rows.
  [[nodiscard]] size_t WireBytes() const {
    size_t bytes = 0;
    for (const Part& part : parts) {
      for (const Slice& slice : part.slices) bytes += slice.wire_bytes();
    }
    return bytes;
  }

  std::vector<Part> parts;
  std::vector<Range> ranges;
};

}  // namespace graphsink
