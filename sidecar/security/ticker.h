#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace graphsink::security {

// Calls `tick` on a thread of its own until it is destroyed. It is for libraries that must be told
// of a change, because they never ask.
class Ticker {
 public:
  explicit Ticker(std::function<void()> tick)
      : thread_([tick = std::move(tick)](const std::stop_token& stop) {
          constexpr std::chrono::milliseconds kInterval(500);
          std::mutex mutex;
          std::condition_variable_any never;
          std::unique_lock lock(mutex);
          while (!never.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); })) {
            tick();
          }
        }) {}

 private:
  std::jthread thread_;
};

}  // namespace graphsink::security
