#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <optional>

#include "core/backoff.h"
#include "core/events.h"

namespace graphsink {

// Shares one consumer between partitions that are all behind.
//
// Whenever its queue has been full, librdkafka fetches from the same partition first, and the rest
// get nothing until that one reaches its end. So a partition that has had its turn must rest. That
// discards what was fetched ahead for it, which is why a turn is long.
class Turns {
 public:
  static constexpr Duration kTurn = std::chrono::seconds(5);
  // With no backlog coming for this long, the partitions that are awake have none to fetch.
  static constexpr Duration kQuiet = std::chrono::milliseconds(100);

  // Counts the time that a partition's records took, and returns whether it must rest now.
  bool Spend(const PartitionId& id, Duration took, bool at_end, Instant now) {
    Duration& spent = spent_[id];
    // While one rests the others' turns run out even so, or they could keep it waiting for ever.
    spent = at_end && !any_resting() ? Duration() : spent + took;
    if (spent < kTurn) return false;
    last_busy_ = now;
    return true;
  }

  // Call it after each poll. Returns whether all that rest are to be read again.
  bool EndRound(size_t polled_bytes, bool any_awake, Instant now) {
    constexpr size_t kBacklogBytes = size_t{256} << 10;
    if (!last_busy_) return false;
    if (polled_bytes >= kBacklogBytes) last_busy_ = now;
    if (any_awake && now - *last_busy_ < kQuiet) return false;
    *this = {};
    return true;
  }

  [[nodiscard]] bool any_resting() const { return last_busy_.has_value(); }

 private:
  std::map<PartitionId, Duration> spent_;
  // Set while any partition rests.
  std::optional<Instant> last_busy_;
};

}  // namespace graphsink
