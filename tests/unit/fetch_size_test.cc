#include "kafka/fetch_size.h"

#include <gtest/gtest.h>

namespace graphsink::kafka {
namespace {

// Returns how often the size changed.
int Fetch(FetchSize& size, size_t expansion) {
  int changes = 0;
  for (int i = 0; i < 500; ++i)
    changes += size.Observe({size.bytes(), size.bytes(), size.bytes() * expansion}) ? 1 : 0;
  return changes;
}

TEST(FetchSize, FollowsHowMuchRecordsExpand) {
  FetchSize size;
  EXPECT_EQ(Fetch(size, 10'000), 0);
  EXPECT_EQ(size.bytes(), FetchSize::kSmallest);
  EXPECT_EQ(Fetch(size, 2), 1);
  EXPECT_EQ(size.bytes(), FetchSize::kLargest);
  EXPECT_EQ(Fetch(size, 4), 0);
  EXPECT_LE(Fetch(size, 10'000), 2);
  EXPECT_LT(size.bytes(), 3 * FetchSize::kSmallest);
}

TEST(FetchSize, ATrickleSaysNothingAboutABacklog) {
  FetchSize size;
  for (int i = 0; i < 10'000; ++i) {
    EXPECT_FALSE(size.Observe({.wire_bytes = 900, .memory_bytes = 600}));
  }
}

}  // namespace
}  // namespace graphsink::kafka
