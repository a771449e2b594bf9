#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "delta/chunk.h"

namespace graphsink {

// Finds the record that a store fails on, by halving. It remembers offsets rather than records, so
// the search survives the store restarting empty and being refilled.
class Suspicion {
 public:
  // Notes that a call with these slices failed, `alone` or with other partitions. Returns whether
  // nothing is left to halve.
  bool Narrow(std::span<const Slice> slices, bool alone, bool crashed);

  // Notes that everything before `offset` was applied.
  void Acquit(int64_t offset);

  // Suspect records go in batches of their own, of at most batch_records().
  [[nodiscard]] bool Covers(int64_t offset) const { return from_ <= offset && offset < until_; }
  [[nodiscard]] size_t batch_records() const { return batch_records_; }

  // Where a batch that starts at `offset` must end, so as not to mix suspects with the rest.
  [[nodiscard]] int64_t Boundary(int64_t offset) const;

  // Failures since the search began.
  [[nodiscard]] int failures() const { return failures_; }
  // How often in a row the store went down on the one record that is left.
  [[nodiscard]] int crashes() const { return crashes_; }
  // The offset after the last suspect.
  [[nodiscard]] int64_t until() const { return until_; }

 private:
  int64_t from_ = 0;
  int64_t until_ = 0;
  size_t batch_records_ = 0;
  int failures_ = 0;
  int crashes_ = 0;
};

}  // namespace graphsink
