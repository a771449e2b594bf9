#pragma once

#include <chrono>
#include <map>

#include "core/backoff.h"
#include "core/events.h"

namespace graphsink {

// One round of sharing a consumer between partitions that are all behind.
//
// Whenever its queue has been full, librdkafka fetches from the same partition first, and the rest
// get nothing until that one reaches its end. So a partition that has had its turn must rest. That
// discards what was fetched ahead for it, which is why a turn is long.
class Turns {
 public:
  static constexpr Duration kTurn = std::chrono::seconds(5);
  // Having waited this long with no full fetch, the partitions that are awake have no backlog.
  static constexpr Duration kCalm = std::chrono::milliseconds(250);

  explicit Turns(Instant now) : charged_until_(now) {}

  // Charges a partition that delivered with the time since any last did. Returns whether it must
  // rest now.
  bool Charge(const PartitionId& id, bool at_end, Instant now) {
    Duration& spent = spent_[id];
    // While one rests the others' turns run out even so, or they could keep it waiting for ever.
    spent = at_end && !any_resting_ ? Duration() : spent + (now - charged_until_);
    charged_until_ = now;
    any_resting_ |= spent >= kTurn;
    return spent >= kTurn;
  }

  // Call it after each poll. Time spent on the store is no part of `waited`.
  void OnPolled(Duration waited, bool fetch_was_full) {
    calm_ = fetch_was_full ? Duration() : calm_ + waited;
  }

  [[nodiscard]] bool calm() const { return calm_ >= kCalm; }
  [[nodiscard]] bool any_resting() const { return any_resting_; }

 private:
  std::map<PartitionId, Duration> spent_;
  Instant charged_until_;
  Duration calm_{};
  bool any_resting_ = false;
};

}  // namespace graphsink
