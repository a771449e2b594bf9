#include "pipeline/poller.h"

#include <utility>

namespace graphsink {

void Poller::Start(std::function<Duration()> task) {
  thread_ = std::thread([this, task = std::move(task)] {
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      poked_ = false;
      ++begun_;
      lock.unlock();
      const Duration wait = task();
      lock.lock();
      ++ended_;
      changed_.notify_all();
      changed_.wait_for(lock, wait, [&] { return poked_ || stopping_; });
    }
  });
}

Poller::Ticket Poller::Poke() {
  const std::scoped_lock lock(mutex_);
  poked_ = true;
  changed_.notify_all();
  return begun_ + 1;
}

bool Poller::Await(Ticket ticket, Instant deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, deadline, [&] { return ended_ >= ticket || stopping_; });
  return ended_ >= ticket;
}

void Poller::RequestStop() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

void Poller::Join() {
  if (thread_.joinable()) thread_.join();
}

}  // namespace graphsink
