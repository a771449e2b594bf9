#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <utility>

#include "core/backoff.h"
#include "core/work.h"

namespace graphsink {

// Carries orders to a reading thread. Only each partition's last order matters.
class Mailbox {
 public:
  void Put(ReadOrder order) {
    const std::scoped_lock lock(mutex_);
    orders_.insert_or_assign(PartitionId(order.partition), std::move(order));
    changed_.notify_all();
  }

  std::map<PartitionId, ReadOrder> Take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(orders_, {});
  }

  // Returns early when there is an order or the mailbox is closed.
  void WaitFor(Duration longest) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, longest, [&] { return closed_ || !orders_.empty(); });
  }

  void Close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

  bool closed() {
    const std::scoped_lock lock(mutex_);
    return closed_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  // Guarded by mutex_.
  std::map<PartitionId, ReadOrder> orders_;
  bool closed_ = false;
};

}  // namespace graphsink
