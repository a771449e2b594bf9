#include "sources/turns.h"

#include <gtest/gtest.h>

namespace graphsink::test {
namespace {

using namespace std::chrono_literals;

class TurnsTest : public ::testing::Test {
 protected:
  bool DeliverAfter(Duration time, int32_t partition, bool at_end = false) {
    return turns_.Charge({"t", partition}, at_end, now_ += time);
  }

  Instant now_;
  Turns turns_{now_};
};

TEST_F(TurnsTest, APartitionThatKeepsUpNeverRests) {
  for (int i = 0; i < 100; ++i) {
    DeliverAfter(1s, 0);
    DeliverAfter(1s, 0, /*at_end=*/true);
  }
  EXPECT_FALSE(turns_.any_resting());
}

TEST_F(TurnsTest, EachPartitionHasATurnOfItsOwn) {
  EXPECT_FALSE(DeliverAfter(Turns::kTurn - 1s, 0));
  EXPECT_FALSE(DeliverAfter(Turns::kTurn - 1s, 1));
  EXPECT_TRUE(DeliverAfter(1s, 0));
  EXPECT_TRUE(turns_.any_resting());
}

TEST_F(TurnsTest, BurstsAtAPartitionsEndKeepAnotherRestingForOneTurn) {
  EXPECT_TRUE(DeliverAfter(Turns::kTurn, 0));
  int bursts = 1;
  while (bursts < 1000 && !DeliverAfter(50ms, 1, /*at_end=*/true)) ++bursts;
  EXPECT_EQ(bursts * 50ms, Turns::kTurn);
}

TEST_F(TurnsTest, OnlyWaitingWithNoFullFetchIsCalm) {
  turns_.OnPolled(Turns::kCalm - 1ms, /*fetch_was_full=*/false);
  turns_.OnPolled(1s, /*fetch_was_full=*/true);
  turns_.OnPolled(Turns::kCalm - 1ms, /*fetch_was_full=*/false);
  DeliverAfter(1s, 0);
  EXPECT_FALSE(turns_.calm());
  turns_.OnPolled(1ms, /*fetch_was_full=*/false);
  EXPECT_TRUE(turns_.calm());
}

}  // namespace
}  // namespace graphsink::test
