#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>

#include "core/backoff.h"

namespace graphsink {

// Runs a task on a thread of its own, again and again, and sooner when asked.
class Poller {
 public:
  // Counts the runs.
  using Ticket = uint64_t;

  // The task returns how long to wait before its next run.
  void Start(std::function<Duration()> task);

  // Asks for a run that begins after this call.
  Ticket Poke();

  // Waits for that run to end, until `deadline` or the poller's stop. Returns whether it has.
  bool Await(Ticket ticket, Instant deadline);

  // No run begins after RequestStop. Join waits for the one that is under way.
  void RequestStop();
  void Join();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  // Guarded by mutex_.
  Ticket begun_ = 0;
  Ticket ended_ = 0;
  bool poked_ = false;
  bool stopping_ = false;

  std::thread thread_;
};

}  // namespace graphsink
