#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <mutex>
#include <optional>
#include <set>

namespace graphsink::kafka {

// What one client's connections to the cluster's brokers have been through. Any thread may call it.
class Connections {
 public:
  void OnUp(int32_t broker_id) {
    const std::scoped_lock lock(mutex_);
    if (lost_a_broker_) reconnected_ = true;
    ticks_cut_off_ = 0;
    // The connections to --brokers have no id, and are closed once the cluster is known.
    if (broker_id >= 0) up_.insert(broker_id);
  }

  void OnDown(int32_t broker_id) {
    const std::scoped_lock lock(mutex_);
    lost_a_broker_ |= up_.erase(broker_id) > 0;
  }

  // Call it at a steady pace. Once every broker is lost, it is true at the first call, the second,
  // the fourth and so on, until a connection is made.
  bool TickAndCheckIfDue() {
    const std::scoped_lock lock(mutex_);
    return up_.empty() && ticks_cut_off_ && std::has_single_bit(++*ticks_cut_off_);
  }

  // Whether it has connected to a broker after losing one.
  [[nodiscard]] bool reconnected() const { return reconnected_; }

 private:
  std::atomic<bool> reconnected_ = false;
  std::mutex mutex_;
  // Guarded by mutex_.
  std::set<int32_t> up_;
  bool lost_a_broker_ = false;
  // Nothing before the first connection.
  std::optional<uint64_t> ticks_cut_off_;
};

}  // namespace graphsink::kafka
