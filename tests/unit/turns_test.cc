#include "sources/turns.h"

#include <gtest/gtest.h>

namespace graphsink::test {
namespace {

using namespace std::chrono_literals;

constexpr size_t kFullPoll = size_t{1} << 20;
constexpr size_t kTrickle = 1000;

class TurnsTest : public ::testing::Test {
 protected:
  bool Spend(int32_t partition, Duration took, bool at_end = false) {
    return turns_.Spend({"t", partition}, took, at_end, now_ += took);
  }

  Turns turns_;
  Instant now_;
};

TEST_F(TurnsTest, APartitionThatKeepsUpNeverRests) {
  for (int i = 0; i < 100; ++i) {
    EXPECT_FALSE(Spend(0, 1s));
    EXPECT_FALSE(Spend(0, 1s, /*at_end=*/true));
  }
  EXPECT_FALSE(turns_.EndRound(0, /*any_awake=*/true, now_));
}

TEST_F(TurnsTest, ARestLastsUntilEveryBacklogHasHadItsTurn) {
  EXPECT_TRUE(Spend(0, Turns::kTurn));
  EXPECT_FALSE(Spend(1, Turns::kTurn - 1s));
  EXPECT_FALSE(turns_.EndRound(kFullPoll, /*any_awake=*/true, now_));
  EXPECT_TRUE(Spend(1, 1s));
  EXPECT_TRUE(turns_.EndRound(kFullPoll, /*any_awake=*/false, now_));
  EXPECT_FALSE(Spend(0, 1s));
}

TEST_F(TurnsTest, ATrickleKeepsNoPartitionResting) {
  EXPECT_TRUE(Spend(0, Turns::kTurn));
  EXPECT_FALSE(turns_.EndRound(kTrickle, /*any_awake=*/true, now_ + Turns::kQuiet / 2));
  EXPECT_TRUE(turns_.EndRound(kTrickle, /*any_awake=*/true, now_ + Turns::kQuiet));
}

TEST_F(TurnsTest, APartitionThatIsBusyAtItsEndGivesWayToOneThatRests) {
  EXPECT_TRUE(Spend(0, Turns::kTurn));
  EXPECT_FALSE(Spend(1, Turns::kTurn - 1s, /*at_end=*/true));
  EXPECT_TRUE(Spend(1, 1s, /*at_end=*/true));
}

}  // namespace
}  // namespace graphsink::test
