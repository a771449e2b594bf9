// The limits of docs/limits.md that a real process would not show.

#include <gmock/gmock.h>

#include "core/scheduler.h"
#include "pipeline/feed.h"

namespace graphsink::test {
namespace {

TEST(Limits, AStoreGetsNoMoreCallsOrBytesThanTheMost) {
  const BatchLimits limits =
      LimitsFor({.max_concurrent_calls = INT32_MAX, .preferred_batch_bytes = INT32_MAX});
  EXPECT_EQ(limits.calls, 32);
  EXPECT_EQ(limits.bytes, size_t{16} << 20);
}

TEST(Limits, ATailIsToldOfTheRefusalsThatItMissed) {
  Feed feed;
  Feed::Watcher watcher(feed, /*refused_only=*/true);
  feed.OnRefused(std::vector<Refusal>(2003));
  const Feed::News news = watcher.Next(Duration::zero());
  EXPECT_EQ(news.pages.size(), 2000U);
  EXPECT_EQ(news.missed, 3);
}

}  // namespace
}  // namespace graphsink::test
