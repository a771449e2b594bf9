#pragma once

#include <chrono>
#include <cstdint>
#include <deque>

#include "core/backoff.h"

namespace graphsink {

// How fast a total has grown over the last five seconds.
class RateMeter {
 public:
  void Sample(int64_t total, Instant now) {
    using namespace std::chrono_literals;
    if (samples_.empty() || now - samples_.back().at >= 250ms) samples_.push_back({now, total});
    while (now - samples_.front().at > 5s) samples_.pop_front();
  }

  [[nodiscard]] double PerSecond(int64_t total, Instant now) const {
    if (samples_.empty() || now <= samples_.front().at) return 0;
    return static_cast<double>(total - samples_.front().total) /
           std::chrono::duration<double>(now - samples_.front().at).count();
  }

 private:
  struct Point {
    Instant at;
    int64_t total;
  };

  std::deque<Point> samples_;
};

}  // namespace graphsink
