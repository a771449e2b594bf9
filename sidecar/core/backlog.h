#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "delta/chunk.h"

namespace graphsink {

// What is left of a batch's limits.
struct Room {
  static constexpr size_t kUnlimited = std::numeric_limits<size_t>::max();

  size_t bytes = kUnlimited;
  size_t deltas = kUnlimited;
  size_t records = kUnlimited;
  // A batch's first record always fits, so one that is over the limits travels alone.
  bool has_record = false;
  // Whether a record was left behind for lack of room.
  bool full = false;
};

// A partition's records that are read and in no batch, oldest first.
class Backlog {
 public:
  void Append(std::shared_ptr<const Chunk> chunk);

  // Removes what fits `room` and lies before `stop_offset`, and takes it out of `room`.
  std::vector<Slice> Take(Room& room, int64_t stop_offset);

  // Undoes the last Take.
  void PutBack(std::span<const Slice> slices);

  // Drops the slices that start at or after `offset`.
  void DropFrom(int64_t offset);
  void Clear();

  // The offset of the oldest record, or of the oldest range if that has no record.
  [[nodiscard]] int64_t NextOffset() const;
  [[nodiscard]] std::optional<int64_t> OldestTimestampMs() const;

  [[nodiscard]] bool empty() const { return slices_.empty(); }
  [[nodiscard]] size_t wire_bytes() const { return wire_bytes_; }
  [[nodiscard]] size_t deltas() const { return deltas_; }

 private:
  void Count(const Slice& slice);
  void Discount(const Slice& slice);

  std::deque<Slice> slices_;
  size_t wire_bytes_ = 0;
  size_t deltas_ = 0;
};

}  // namespace graphsink
