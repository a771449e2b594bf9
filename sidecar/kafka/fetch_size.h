#pragma once

#include <algorithm>
#include <cstddef>

namespace graphsink::kafka {

// Chooses how much to ask a broker for at a time.
//
// librdkafka decompresses a whole fetch at once, whatever its queue limits say, so a size that is
// fast on ordinary records takes gigabytes on ones that compress a thousandfold. The size therefore
// starts small, and follows how much memory the fetched bytes turn into.
class FetchSize {
 public:
  static constexpr size_t kSmallest = size_t{32} << 10;
  static constexpr size_t kLargest = size_t{2} << 20;
  // What one fetch should take in memory.
  static constexpr size_t kTargetBytes = size_t{6} << 20;

  [[nodiscard]] size_t bytes() const { return bytes_; }

  // Notes bytes that came from the network, and the memory of records that were taken from the
  // queue. Returns whether bytes() has changed.
  bool Observe(size_t wire_bytes, size_t memory_bytes) {
    // Long enough that what is still queued does not skew the ratio much.
    constexpr size_t kFetchesInAWindow = 32;
    wire_bytes_ += wire_bytes;
    memory_bytes_ += memory_bytes;
    if (memory_bytes_ < kFetchesInAWindow * bytes_) return false;
    // With no sizable fetch, the reader is keeping up and the size does not matter.
    const size_t best = wire_bytes_ == 0 ? bytes_ : kTargetBytes * wire_bytes_ / memory_bytes_;
    const size_t size = std::clamp(best, kSmallest, kLargest);
    wire_bytes_ = memory_bytes_ = 0;
    // A change costs a new connection, so it must be a large one.
    if (size < 3 * bytes_ && 3 * size > bytes_) return false;
    bytes_ = size;
    return true;
  }

 private:
  size_t bytes_ = kSmallest;
  size_t wire_bytes_ = 0;
  size_t memory_bytes_ = 0;
};

}  // namespace graphsink::kafka
