#include "core/coordinator.h"

#include <gmock/gmock.h>

#include "stores/checkpoint_table.h"
#include "support/deltas.h"

// Particular stories. tests/simulation covers their combinations.
namespace graphsink::test {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;
using PlanPtr = std::shared_ptr<const Plan>;

class CoordinatorTest : public ::testing::Test {
 protected:
  void Start(const std::vector<std::optional<int64_t>>& ends, SinkSettings settings = {},
             SourceKind kind = SourceKind::kTopic) {
    core_ = std::make_unique<Coordinator>(std::move(settings));
    core_->OnSurvey({{.name = "t", .kind = kind, .id = "id", .ends = ends}}, now_);
    Probe();
  }

  void Probe() {
    core_->BeginProbe();
    Answer();
  }

  void Answer() {
    report_.checkpoints = table_.All();
    core_->EndProbe(report_, now_);
    Collect();
  }

  void Collect() {
    Work work = core_->TakeWork();
    for (const ReadOrder& order : work.orders) orders_[order.partition.number] = order;
    for (const Notice& notice : work.notices) log_.push_back(notice.text);
  }

  // Delivers records [from, to), each a node of its own.
  void Arrive(int32_t partition, int64_t from, int64_t to, std::optional<Fault> fault = {}) {
    std::vector<std::string> values;
    for (int64_t i = from; i < to; ++i)
      values.push_back(NodeJson(absl::StrCat(partition, "-", i), 1));
    core_->OnArrival(
        {{"t", partition}, orders_[partition].epoch, ChunkOf(values, from), std::move(fault)},
        now_);
    Collect();
  }

  PlanPtr Next() { return core_->NextPlan(now_); }

  void Finish(const PlanPtr& plan, const absl::Status& result = absl::OkStatus()) {
    ASSERT_NE(plan, nullptr);
    if (result.ok()) table_.Save(plan->ranges);
    core_->FinishCall(*plan, result, std::vector<Counts>(plan->parts.size()), now_);
    Collect();
  }

  void Pass(Duration time) {
    core_->Tick(now_ += time);
    Collect();
  }

  // "0:[0,10) 1:[5,7)"
  static std::string Ranges(const PlanPtr& plan) {
    if (!plan) return "none";
    std::string text;
    for (const Range& range : plan->ranges) {
      absl::StrAppend(&text, text.empty() ? "" : " ", range.to.key.partition, ":[", range.from, ",",
                      range.to.position.offset, ")");
    }
    return text;
  }

  SinkStatus Status() { return core_->Status(now_, 0); }

  Instant now_ = Instant() + 1h;
  StoreReport report_{.serving = true};
  CheckpointTable table_;
  std::unique_ptr<Coordinator> core_;
  std::map<int32_t, ReadOrder> orders_;
  std::vector<std::string> log_;
};

TEST_F(CoordinatorTest, ABatchGoesAtOnceAndGrowsWhileTheStoreIsBusy) {
  Start({0, 0});
  Arrive(0, 0, 1);
  const PlanPtr first = Next();
  EXPECT_EQ(Ranges(first), "0:[0,1)");
  Arrive(0, 1, 3);
  Arrive(1, 0, 2);
  EXPECT_EQ(Ranges(Next()), "none");
  Finish(first);
  EXPECT_EQ(Ranges(Next()), "1:[0,2) 0:[1,3)");
}

TEST_F(CoordinatorTest, CallsShareThePartitionsThatHaveWork) {
  report_.max_concurrent_calls = 2;
  Start({0, 0, 0, 0, 0, 0, 0, 0});
  Arrive(0, 0, 5);
  Arrive(1, 0, 5);
  EXPECT_EQ(Ranges(Next()), "0:[0,5)");
  EXPECT_EQ(Ranges(Next()), "1:[0,5)");
}

TEST_F(CoordinatorTest, PushesWaitAMomentForTheSendersThatWereAnswered) {
  Start({}, {.push = true});
  const auto push = [&] { core_->OnPush(ChunkOf({NodeJson("a", 1)}, core_->next_push()), now_); };
  const auto call = [&](const PlanPtr& plan) {
    Pass(8ms);
    Finish(plan);
  };
  push();
  const PlanPtr first = Next();
  push();
  call(first);
  EXPECT_EQ(Next(), nullptr);
  push();
  const PlanPtr both = Next();
  ASSERT_NE(both, nullptr);
  EXPECT_THAT(both->parts.front().slices, SizeIs(2));
  call(both);
  push();
  EXPECT_EQ(Next(), nullptr);
  Pass(4ms);
  EXPECT_NE(Next(), nullptr);
}

TEST_F(CoordinatorTest, AFullBatchIsPlannedAheadAndDroppedIfTheOneBeforeFails) {
  Start({30}, {.batch_rows = 10});
  Arrive(0, 0, 30);
  const PlanPtr first = Next();
  const PlanPtr second = Next();
  EXPECT_EQ(core_->TurnOf(*second), Scheduler::Turn::kWait);
  Finish(first);
  EXPECT_EQ(core_->TurnOf(*second), Scheduler::Turn::kCall);
  const PlanPtr third = Next();
  EXPECT_EQ(Ranges(third), "0:[20,30)");
  Finish(second, absl::AbortedError(""));
  EXPECT_EQ(core_->TurnOf(*third), Scheduler::Turn::kDrop);
  Pass(2ms);
  EXPECT_EQ(Ranges(Next()), "0:[10,20)");
}

TEST_F(CoordinatorTest, LingersWhenToldTo) {
  Start({0}, {.max_wait = 1s});
  Arrive(0, 0, 1);
  EXPECT_EQ(Ranges(Next()), "none");
  EXPECT_EQ(core_->NextWake(now_), now_ + 1s);
  Pass(1s);
  EXPECT_EQ(Ranges(Next()), "0:[0,1)");
}

TEST_F(CoordinatorTest, ConflictsLowerTheCallsAtATime) {
  report_.max_concurrent_calls = 2;
  Start({1, 1});
  Arrive(0, 0, 1);
  Arrive(1, 0, 1);
  const PlanPtr first = Next();
  const PlanPtr second = Next();
  Finish(first, absl::AbortedError(""));
  Pass(1s);
  EXPECT_EQ(Ranges(Next()), "none");
  Finish(second);
  EXPECT_EQ(Ranges(Next()), Ranges(first));
}

TEST_F(CoordinatorTest, FindsARejectedRecordInTensOfCalls) {
  Start({1000});
  Arrive(0, 0, 1000);
  while (const PlanPtr plan = Next()) {
    const Range& range = plan->ranges.at(0);
    const bool has_it = range.from <= 637 && 637 < range.to.position.offset;
    Finish(plan, has_it ? absl::InvalidArgumentError("no\nway") : absl::OkStatus());
    Probe();
  }
  EXPECT_LE(Status().store.calls, 21);
  EXPECT_EQ(Status().partitions[0].position, 637);
  EXPECT_THAT(log_, ElementsAre("held: topic 't' partition 0 offset 637, key 'node:0-637': the "
                                "store rejects it: INVALID_ARGUMENT: no\\nway"));
  EXPECT_EQ(core_->outcome(), Coordinator::Outcome::kStuck);
}

TEST_F(CoordinatorTest, ConflictsThatNeverEndHoldTheirPartitionWhileOthersSucceed) {
  Start({0, 0}, {.parallel = false});
  Arrive(0, 0, 1);
  for (int64_t round = 0; round < 40 && !Status().partitions[0].hold; ++round) {
    Arrive(1, round, round + 1);
    for (int call = 0; call < 2; ++call) {
      Pass(100ms);
      const PlanPtr plan = Next();
      if (plan)
        Finish(plan,
               plan->parts[0].partition.number == 0 ? absl::AbortedError("") : absl::OkStatus());
    }
    Probe();
  }
  EXPECT_EQ(Status().partitions[0].state, PartitionState::kHeld);
}

TEST_F(CoordinatorTest, ASearchKeepsOnlyItsSuspectsInMemory) {
  Start({20}, {.batch_rows = 10});
  Arrive(0, 0, 10);
  Arrive(0, 10, 20);
  Finish(Next(), absl::DeadlineExceededError("late"));
  Probe();
  EXPECT_THAT(log_, ElementsAre(HasSubstr("a call timed out")));
  EXPECT_EQ(orders_[0].from, std::nullopt);
  Pass(1s);
  while (const PlanPtr plan = Next()) Finish(plan);
  EXPECT_EQ(orders_[0].from, Position{.offset = 10});
}

TEST_F(CoordinatorTest, OneRestartDoesNotMakeAFailingRecordACrashingOne) {
  Start({1});
  for (int failures = 0; failures < 5; ++failures) {
    Arrive(0, 0, 1);
    Finish(Next(), absl::InternalError("oops"));
    Probe();
    Pass(1min);
  }
  Arrive(0, 0, 1);
  Finish(Next(), absl::UnavailableError("restarting"));
  report_.serving = false;
  Probe();
  report_.serving = true;
  Probe();
  Finish(Next());
  EXPECT_EQ(Status().partitions[0].hold, std::nullopt);
}

TEST_F(CoordinatorTest, ACheckpointPastTheEndOfAnothersPartitionIsNotDone) {
  report_.shared = true;
  table_.Save({{{.to = {{"graphsink", 1, "id", 0}, "t", {.offset = 9}}}}});
  Start({5});
  EXPECT_EQ(core_->outcome(), Coordinator::Outcome::kUnfinished);
}

TEST_F(CoordinatorTest, APartitionWhoseEndIsUnknownIsNotCaughtUp) {
  Start({0});
  Arrive(0, 0, 0);
  EXPECT_EQ(Status().state, SinkState::kCaughtUp);
  core_->OnSurvey({{.name = "t", .id = "id", .ends = {std::nullopt}}}, now_);
  EXPECT_NE(Status().state, SinkState::kCaughtUp);
}

TEST_F(CoordinatorTest, AnOutageHoldsNothing) {
  Start({1});
  Arrive(0, 0, 1);
  Finish(Next(), absl::InvalidArgumentError("the database is down"));
  report_.serving = false;
  for (int i = 0; i < 100; ++i) Probe();
  EXPECT_EQ(Status().state, SinkState::kWaitingForStore);
  report_.serving = true;
  Probe();
  EXPECT_EQ(Status().partitions[0].hold, std::nullopt);
  EXPECT_EQ(Ranges(Next()), "0:[0,1)");
  EXPECT_THAT(log_, SizeIs(2));
}

TEST_F(CoordinatorTest, AnOutageThatEndsJustAfterACallTimesOutHoldsNothing) {
  for (const bool probe_fails_first : {true, false}) {
    Start({1});
    Arrive(0, 0, 1);
    const PlanPtr plan = Next();
    core_->BeginProbe();
    const auto fail_probe = [&] { core_->EndProbe(absl::DeadlineExceededError("frozen"), now_); };
    if (probe_fails_first) fail_probe();
    Pass(30s);
    Finish(plan, absl::DeadlineExceededError("late"));
    if (!probe_fails_first) fail_probe();
    Probe();
    EXPECT_FALSE(Status().partitions[0].hold);
    EXPECT_EQ(Ranges(Next()), "0:[0,1)");
  }
}

TEST_F(CoordinatorTest, AHeldRecordIsReadAgainWithBackoffAndLoggedOnce) {
  Start({5});
  const Instant began = now_;
  int reads = 0;
  while (now_ < began + 1min) {
    ASSERT_EQ(orders_[0].from, Position());
    Arrive(0, 0, 0, Fault{.reason = "bad"});
    ASSERT_EQ(orders_[0].from, std::nullopt);
    Pass(core_->NextWake(now_) - now_);
    ++reads;
  }
  EXPECT_LT(reads, 20);
  EXPECT_EQ(Status().partitions[0].hold.value_or(Hold()).since, began);
  EXPECT_THAT(log_, SizeIs(1));
}

TEST_F(CoordinatorTest, AStatusIsJudgedByWhatWasAcknowledgedWhenItWasAsked) {
  Start({5});
  Arrive(0, 0, 5);
  core_->BeginProbe();
  Finish(Next());
  core_->EndProbe(StoreReport{.serving = true}, now_);
  EXPECT_EQ(Status().store.rewinds, 0);
  table_ = {};
  Probe();
  EXPECT_EQ(Status().store.rewinds, 1);
  EXPECT_EQ(orders_[0].from, Position());
}

TEST_F(CoordinatorTest, IsDoneOnlyWhenTheStoreHasConfirmedIt) {
  Start({5});
  Arrive(0, 0, 5);
  Finish(Next());
  EXPECT_EQ(core_->outcome(), Coordinator::Outcome::kUnfinished);
  Probe();
  EXPECT_EQ(core_->outcome(), Coordinator::Outcome::kApplied);
}

TEST_F(CoordinatorTest, ACheckpointAtTheEndCountsOnlyOnceTheSourceHasAcceptedIt) {
  table_.Save({{{.to = {{"graphsink", 1, "id", 0}, "t", {.offset = 9}}}}});
  Start({5});
  EXPECT_EQ(Status().state, SinkState::kStarting);
  EXPECT_EQ(core_->outcome(), Coordinator::Outcome::kUnfinished);
  Arrive(0, 9, 9, Fault{.cause = Cause::kSourceReplaced, .offset = 9});
  EXPECT_EQ(core_->outcome(), Coordinator::Outcome::kStuck);
}

TEST_F(CoordinatorTest, ACheckpointThatWasPastTheEndIsNoGoalForTheRefill) {
  table_.Save({{{.to = {{"graphsink", 1, "id", 0}, "t", {.offset = 9}}}}});
  Start({5});
  Arrive(0, 9, 9, Fault{.cause = Cause::kSourceReplaced, .offset = 9});
  table_ = {};
  Probe();
  Arrive(0, 0, 5);
  Finish(Next());
  Probe();
  EXPECT_TRUE(Status().ready);
  EXPECT_FALSE(Status().partitions[0].refilling);
}

TEST_F(CoordinatorTest, ARecreatedTopicIsHeldUntilTheStoreIsEmptied) {
  table_.Save({{{.to = {{"graphsink", 1, "old", 0}, "t", {.offset = 9}}}}});
  Start({5, 5});
  Probe();
  EXPECT_THAT(orders_, SizeIs(0));
  EXPECT_THAT(log_, ElementsAre(HasSubstr("re-created"), HasSubstr("--sink-version 2")));
  table_ = {};
  Probe();
  EXPECT_THAT(orders_, SizeIs(2));
  EXPECT_EQ(Status().state, SinkState::kCatchingUp);
}

TEST_F(CoordinatorTest, AStoreThatKeepsNoCheckpointsIsNamed) {
  Start({1});
  for (int round = 0; round < 10 && orders_[0].from; ++round) {
    Arrive(0, 0, 1);
    Finish(Next());
    table_ = {};
    Probe();
  }
  EXPECT_THAT(log_.back(), HasSubstr("does not report their checkpoints"));
}

TEST_F(CoordinatorTest, AStreamIsRetriedFromMemory) {
  Start({2}, {.batch_rows = 1}, SourceKind::kStream);
  Arrive(0, 0, 2);
  Finish(Next(), absl::InternalError("oops"));
  Probe();
  EXPECT_EQ(Status().state, SinkState::kHeld);
  Pass(1s);
  for (int record = 0; record < 2; ++record) {
    const PlanPtr plan = Next();
    EXPECT_EQ(Ranges(plan), "");
    Finish(plan);
  }
  Probe();
  EXPECT_EQ(Status().state, SinkState::kCaughtUp);
}

}  // namespace
}  // namespace graphsink::test
