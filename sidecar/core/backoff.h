#pragma once

#include <algorithm>
#include <chrono>

namespace graphsink {

// The core never reads this clock. Its callers pass the time in.
using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;
using Duration = Clock::duration;

inline constexpr Instant kNever = Instant::max();

struct Backoff {
  Duration first;
  Duration longest;

  // The wait after the given number of failures in a row, from 1.
  [[nodiscard]] constexpr Duration After(int failures) const {
    constexpr int kMostDoublings = 20;
    return std::min(longest, first * (1 << std::clamp(failures - 1, 0, kMostDoublings)));
  }
};

}  // namespace graphsink
