#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "delta/record.h"

namespace graphsink {

// What a position in a topic remembers of all that lies before it. As a mark, it is a stored format
// that docs/architecture.md gives.
struct TopicMark {
  // Also stands for any epoch from here on.
  static constexpr int32_t kUnknownEpoch = 1023;

  // By which a log that was cut back, and has grown again, is told from the one that was read.
  struct LastRecord {
    int64_t offset = 0;
    int32_t leader_epoch = kUnknownEpoch;
    uint16_t digest = 0;
  };

  static TopicMark Of(Position position) {
    if (position.mark >= 0) return {.gap = position.mark};
    const auto bits = static_cast<uint64_t>(position.mark);
    TopicMark mark{.gap = static_cast<int64_t>(bits & kMostGap)};
    const auto back = static_cast<int64_t>((bits >> kBackShift) & kMostBack);
    if (back == 0 || back > position.offset) return mark;
    mark.last = {.offset = position.offset - back,
                 .leader_epoch = static_cast<int32_t>((bits >> kEpochShift) & kUnknownEpoch),
                 .digest = static_cast<uint16_t>(bits >> kDigestShift)};
    return mark;
  }

  // The position at `offset`, which is past the last record. It forgets one that does not fit.
  [[nodiscard]] Position At(int64_t offset) const {
    if (!last || offset - last->offset > kMostBack || gap > kMostGap) return {offset, gap};
    const uint64_t epoch =
        std::min<uint32_t>(static_cast<uint32_t>(last->leader_epoch), kUnknownEpoch);
    const uint64_t bits =
        uint64_t{1} << 63 | static_cast<uint64_t>(offset - last->offset) << kBackShift |
        epoch << kEpochShift | uint64_t{last->digest} << kDigestShift | static_cast<uint64_t>(gap);
    return {offset, static_cast<int64_t>(bits)};
  }

  // The offsets that --accept-gap has crossed, so that the status shows them after a restart.
  int64_t gap = 0;
  std::optional<LastRecord> last;

 private:
  static constexpr int64_t kMostGap = UINT32_MAX;
  static constexpr int64_t kMostBack = 31;
  static constexpr int kDigestShift = 32;
  static constexpr int kEpochShift = 48;
  static constexpr int kBackShift = 58;
};

}  // namespace graphsink
