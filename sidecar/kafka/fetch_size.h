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
  // A broker always sends one of the producer's batches, however large that is.
  static constexpr size_t kSmallest = size_t{1} << 10;
  static constexpr size_t kLargest = size_t{2} << 20;

  struct Traffic {
    // All answers to fetches, and those large enough not to be mostly framing.
    size_t wire_bytes = 0;
    size_t sizable_wire_bytes = 0;
    // The records that were taken from librdkafka's queue.
    size_t memory_bytes = 0;
  };

  [[nodiscard]] size_t bytes() const { return bytes_; }

  // Whether records came in a fetch that may have had no room for more.
  [[nodiscard]] bool WasFull(const Traffic& traffic) const {
    return traffic.memory_bytes > 0 && 2 * traffic.sizable_wire_bytes >= bytes_;
  }

  // Returns whether bytes() has changed.
  bool Observe(const Traffic& traffic) {
    if (traffic.memory_bytes == 0) return false;
    window_.wire_bytes += traffic.wire_bytes;
    window_.sizable_wire_bytes += traffic.sizable_wire_bytes;
    window_.memory_bytes += traffic.memory_bytes;
    // Long enough that what is still queued does not skew the ratio much.
    if (window_.memory_bytes < std::max(32 * bytes_, size_t{256} << 10)) return false;

    // A change costs a new connection, so it must be a large one on the estimate that is against
    // it.
    const size_t at_least = SizeFor(window_.sizable_wire_bytes);
    const size_t at_most = SizeFor(window_.wire_bytes);
    window_ = {};
    const size_t before = bytes_;
    if (at_least >= 2 * before) bytes_ = at_least;
    if (3 * at_most <= before) bytes_ = at_most;
    return bytes_ != before;
  }

 private:
  // What one fetch should take in memory.
  static constexpr size_t kTargetBytes = size_t{6} << 20;

  [[nodiscard]] size_t SizeFor(size_t wire_bytes) const {
    return std::clamp(kTargetBytes * wire_bytes / window_.memory_bytes, kSmallest, kLargest);
  }

  size_t bytes_ = kSmallest;
  Traffic window_;
};

}  // namespace graphsink::kafka
