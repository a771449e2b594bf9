// The real pipeline, with everything that may call it doing so at once. The simulation checks the
// core's decisions; these check the threads around it.

#include "pipeline/pipeline.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <future>

#include "pipeline/push_intake.h"
#include "pipeline/wait.h"
#include "sources/file_source.h"
#include "support/deltas.h"
#include "threads/crowd.h"
#include "threads/fakes.h"

namespace graphsink::test {
namespace {

using namespace std::chrono_literals;

// Only a hang takes this long.
constexpr Duration kAges = 2min;

Patience For(Duration longest) {
  return {.deadline = Clock::now() + longest, .cancelled = [] { return false; }};
}

PipelineOptions SmallOptions(int dead_letter_limit = 0) {
  // So little room that readers and pushes wait for it.
  return {.sink = {.batch_rows = 10, .dead_letter_limit = dead_letter_limit, .push = true},
          .max_buffer_bytes = size_t{16} << 10,
          .stop_grace = 2ms,
          .log = [](const Notice&) {}};
}

int64_t VersionIn(GraphReader& reader, const std::string& id) {
  const Elements found = reader.Get({.node_ids = {id}}).value();
  return found.items().empty() ? kPlaceholderVersion : found.items().front().version;
}

// A running pipeline, and a crowd of its users.
class Busy {
 public:
  Busy(PipelineOptions options, PipelineParts parts, GraphReader& reader, uint64_t seed)
      : reader_(reader),
        pipeline_(std::move(options), parts),
        intake_(pipeline_, parts.decoding, /*timeout=*/50ms),
        users_(seed) {
    users_.Add([this](Random&) { SkipHolds(); });
    users_.Add([this](Random& random) { Pause(random); });
    users_.Add([this](Random& random) { Wait(random); });
    for (int twice = 0; twice < 2; ++twice) {
      users_.Add([this](Random& random) { Push(random); });
      users_.Add([this](Random& random) { Tail(random); });
    }
  }

  // Stops the pipeline under its users' feet.
  ~Busy() {
    pipeline_.RequestStop();
    EXPECT_EQ(ending_.get().status(), absl::OkStatus());
    pipeline_.Shutdown();
  }

  Pipeline& pipeline() { return pipeline_; }

  void AwaitCalls(int64_t count) {
    const Instant deadline = Clock::now() + kAges;
    for (int64_t seen = 0; seen < count; seen = pipeline_.Status().store.calls) {
      ASSERT_LT(Clock::now(), deadline) << Obstacle(pipeline_.Status());
      pipeline_.AwaitCall(seen, deadline);
    }
  }

 private:
  void SkipHolds() {
    for (const PartitionStatus& partition : pipeline_.FreshStatus().partitions) {
      if (!partition.hold || !partition.hold->fault.blamed()) continue;
      // The hold may be over by now.
      const absl::Status status =
          pipeline_.Skip(partition.id, partition.hold->fault.offset).status();
      EXPECT_TRUE(status.ok() || absl::IsFailedPrecondition(status)) << status;
    }
  }

  void Pause(Random& random) {
    if (random() % 8 != 0) return;
    pipeline_.SetPaused(true);
    const int64_t calls = pipeline_.Status().store.calls;
    std::this_thread::sleep_for(1ms);
    // A pause does not wait for calls once the pipeline is stopping.
    const SinkStatus later = pipeline_.Status();
    if (later.state != SinkState::kStopping) EXPECT_EQ(later.store.calls, calls);
    pipeline_.SetPaused(false);
  }

  void Wait(Random& random) {
    const auto version = static_cast<int64_t>(random() % 100);
    if (WaitForVersion(pipeline_, reader_, {.node_ids = {"n0"}}, version, For(3ms)).ok()) {
      EXPECT_GE(VersionIn(reader_, "n0"), version);
    }
  }

  void Push(Random& random) {
    const bool rejected = random() % 50 == 0;
    const std::string id =
        rejected ? std::string(FlakyStore::kRejectedId) : absl::StrCat("pushed", random());
    const std::string value = NodeJson(id, 1);
    PushIntake::Ticket ticket(intake_);
    ASSERT_EQ(ticket.GrowTo(value.size()), absl::OkStatus());
    Record record{.value = value};
    const absl::Status status = intake_.Push({&record, 1}).status();
    if (status.ok()) EXPECT_EQ(VersionIn(reader_, id), 1) << id;
    EXPECT_TRUE(rejected || !absl::IsInvalidArgument(status)) << status;
  }

  void Tail(Random& random) {
    Feed::Watcher watcher(pipeline_.feed(), /*refused_only=*/random() % 4 == 0);
    for (const auto& page : watcher.Next(3ms).pages) {
      for (const Delta& delta : page->applied.items()) {
        EXPECT_GE(VersionIn(reader_, std::string(delta.id)), delta.version);
      }
    }
  }

  GraphReader& reader_;
  Pipeline pipeline_;
  PushIntake intake_;
  std::future<absl::StatusOr<Pipeline::Ending>> ending_ =
      std::async(std::launch::async, [this] { return pipeline_.Run(); });
  Crowd users_;
};

struct Variant {
  bool shared = false;
  int dead_letter_limit = 0;
};

class PipelineThreadsTest : public ::testing::TestWithParam<Variant> {
 protected:
  std::unique_ptr<FakeTopic> NewTopic() {
    return std::make_unique<FakeTopic>([this](int32_t partition, int64_t position) {
      int64_t saved = 0;
      const StoreReport report = store_.memory().Status().value();
      for (const Checkpoint& checkpoint : report.checkpoints) {
        if (checkpoint.key.partition == partition) saved = checkpoint.position.offset;
      }
      EXPECT_LE(position, saved) << "a commit is ahead of the store";
    });
  }

  std::unique_ptr<Busy> Start(FakeTopic& topic, uint64_t seed) {
    const int limit = GetParam().dead_letter_limit;
    const PipelineParts parts{topic, decoding_, store_, limit > 0 ? &dead_letters_ : nullptr};
    return std::make_unique<Busy>(SmallOptions(limit), parts, store_.memory(), seed);
  }

  // The same seed gives the same records. Versions come in any order, and a few records are bad.
  void Produce(FakeTopic& topic, Random& random) {
    const auto partition = static_cast<int32_t>(random() % FakeTopic::kPartitions);
    const auto version = static_cast<int64_t>(random() % 100);
    const uint64_t fate = random() % 100;
    const std::string id =
        fate == 0 ? std::string(FlakyStore::kRejectedId) : absl::StrCat("n", random() % 50);
    const int64_t offset =
        topic.Append(partition, "node:" + id, fate == 1 ? "{" : NodeJson(id, version));
    if (fate <= 1) {
      bad_.emplace(partition, offset);
    } else {
      newest_[id] = std::max(newest_[id], version);
    }
  }

  void ExpectToConverge(FakeTopic& topic, Busy& busy) {
    store_.Heal();
    Crowd group;
    group.Add([&](Random&) { topic.Grant(UINT64_MAX); });
    ASSERT_EQ(WaitForEverything(busy.pipeline(), For(kAges)), absl::OkStatus());
    for (const auto& [id, version] : newest_) EXPECT_EQ(VersionIn(store_.memory(), id), version);
    if (GetParam().dead_letter_limit > 0) EXPECT_EQ(dead_letters_.Written(), bad_);
  }

  FlakyStore store_{GetParam().shared};

 private:
  DeltaDecoding decoding_;
  FakeDeadLetters dead_letters_;
  std::map<std::string, int64_t> newest_;
  std::set<std::pair<int32_t, int64_t>> bad_;
};

TEST_P(PipelineThreadsTest, ConvergesWhileEverythingHappensAtOnce) {
  const std::unique_ptr<FakeTopic> topic = NewTopic();
  const std::unique_ptr<Busy> busy = Start(*topic, 1);
  Random random(1);
  for (int round = 1; round <= 100; ++round) {
    if (round % 10 == 1) topic->Grant(random());
    for (int record = 0; record < 10; ++record) Produce(*topic, random);
    busy->AwaitCalls(2 * round);
  }
  ExpectToConverge(*topic, *busy);
}

TEST_P(PipelineThreadsTest, StopsAtAnyMomentAndGoesOnFromThere) {
  constexpr int kLives = 20;
  for (int life = 0; life <= kLives; ++life) {
    const std::unique_ptr<FakeTopic> topic = NewTopic();
    Random random(2);
    for (int record = 0; record < 30 * life; ++record) Produce(*topic, random);
    const std::unique_ptr<Busy> busy = Start(*topic, life);
    busy->AwaitCalls(life % 2);
    topic->Grant(UINT64_MAX);
    busy->AwaitCalls(life % 7);
    if (life == kLives) ExpectToConverge(*topic, *busy);
  }
}

INSTANTIATE_TEST_SUITE_P(, PipelineThreadsTest,
                         ::testing::Values(Variant{}, Variant{.shared = true},
                                           Variant{.dead_letter_limit = 100}));

TEST(FileThreadsTest, FollowsAFileWhileItIsWritten) {
  const std::string path = absl::StrCat(::testing::TempDir(), "followed-", getpid());
  std::ofstream file(path);
  const auto source = FileSource::Open(path, 1, LineFormat::kDeltas).value();
  FlakyStore store(/*shared=*/false);
  DeltaDecoding decoding;
  {
    Busy busy(SmallOptions(), {*source, decoding, store}, store.memory(), 3);
    for (int version = 1; version <= 100; ++version) {
      const std::string line = NodeJson("n0", version) + (version % 40 == 0 ? "\n{}\n" : "\n");
      file << line.substr(0, version % line.size()) << std::flush;
      busy.AwaitCalls(version);
      file << line.substr(version % line.size()) << std::flush;
    }
    store.Heal();
    EXPECT_EQ(WaitForEverything(busy.pipeline(), For(kAges)), absl::OkStatus());
    EXPECT_EQ(VersionIn(store.memory(), "n0"), 100);
  }
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace graphsink::test
