// Drives the core through seeded crashes, repeats, rebalances and store faults, and checks it
// against a plain map: safety at every step, and convergence once the faults stop.
//
// GRAPHSINK_SEEDS=FIRST-LAST runs other seeds.

#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <memory>
#include <random>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "simulation/sidecar.h"
#include "support/deltas.h"

namespace graphsink::simulation {
namespace {

using namespace std::chrono_literals;

class Simulation {
 public:
  explicit Simulation(uint64_t seed) : random_(seed) {
    world_.shared = Below(2) == 0;
    world_.durable = world_.shared || Below(2) == 0;
    world_.calls = static_cast<int32_t>(1 + Below(3));
    world_.compacted = Below(2) == 0;
    world_.has_dead_letter_topic = Below(4) == 0;
    sidecars_.resize(world_.shared ? 2 : 1);
    for (size_t number = 0; number < sidecars_.size(); ++number) Restart(number);
    for (size_t count = 1 + Below(3); count > 0; --count) AddPartition();
  }

  void Run() {
    for (int step = 0; step < 3000 && !::testing::Test::HasFailure(); ++step) {
      if (Below(6) == 0) Publish();
      if (Below(40) == 0) Disturb();
      Step(/*faults=*/true);
      if (step % 10 == 0) CheckSafety();
    }
    Settle("each partition to reach its first bad record or its end");
    world_.poisons.clear();
    for (Log& log : world_.logs)
      std::erase_if(log.records, [](auto& record) { return record.broken; });
    Settle("every partition to reach its end");
    Await("every sidecar to be ready", [&] {
      return std::ranges::all_of(sidecars_, [](const auto& its) { return its->core().Ready(); });
    });
    // One that was passed is in the store only if a refill came after the store had ceased to mind.
    for (int32_t partition = 0; partition < std::ssize(world_.logs); ++partition) {
      for (const LogRecord& record : world_.logs[partition].records) {
        if (!WasPassed(partition, record)) continue;
        world_.store.versions.erase(record.id);
        expected_.erase(record.id);
      }
    }
    EXPECT_EQ(world_.store.versions, expected_);
  }

 private:
  size_t Below(size_t bound) { return random_() % bound; }

  void Restart(size_t number) {
    sidecars_[number] = std::make_unique<Sidecar>(world_, number, random_);
  }

  void AddPartition() {
    world_.logs.emplace_back();
    world_.owners.push_back(Below(sidecars_.size()));
  }

  void Step(bool faults) {
    world_.now += 1ms * Below(faults ? 20 : 100);
    if (Below(30) == 0) world_.store_up = true;
    sidecars_[Below(sidecars_.size())]->Step(faults);
  }

  // Versions come in any order, and repeat.
  void Publish() {
    Log& log = world_.logs[Below(world_.logs.size())];
    LogRecord record{.offset = log.end + (Below(10) == 0 ? 3 : 0)};
    const size_t kind = Below(400);
    if (kind == 0) {
      record.value = "{";
      record.broken = true;
      record.key = absl::StrCat("node:", Below(150));
    } else if (kind < 380) {
      record.id = kind < 3 ? absl::StrCat("poison", random_()) : absl::StrCat(Below(150));
      if (kind < 3) world_.poisons[record.id] = static_cast<Poison>(Below(3));
      record.version = static_cast<int64_t>(Below(50));
      record.value = test::NodeJson(record.id, record.version);
      record.key = "node:" + record.id;
      expected_[record.id] = std::max(expected_[record.id], record.version);
    }
    log.end = record.offset + (Below(10) == 0 ? 2 : 1);
    log.records.push_back(std::move(record));
  }

  void Disturb() {
    const size_t kind = Below(12);
    if (kind == 0) Restart(Below(sidecars_.size()));
    if (kind == 1) world_.StopStore();
    if (kind == 2) world_.store = {};
    if (kind == 3) backup_ = world_.store;
    if (kind == 4) world_.store = backup_;
    if (kind == 5 && world_.logs.size() < 6) AddPartition();
    if (kind == 6 && !world_.poisons.empty()) world_.poisons.erase(world_.poisons.begin());
    if (kind > 8) world_.owners[Below(world_.owners.size())] = Below(sidecars_.size());
  }

  [[nodiscard]] bool IsBad(const LogRecord& record) const {
    return record.broken || world_.poisons.contains(record.id);
  }

  [[nodiscard]] bool WasPassed(int32_t partition, const LogRecord& record) const {
    const std::pair at(partition, record.offset);
    return world_.dead_letters.contains(at) || world_.skipped.contains(at);
  }

  [[nodiscard]] bool IsSuperseded(int32_t partition, const LogRecord& record) const {
    return world_.compacted && record.broken &&
           std::ranges::any_of(world_.logs[partition].records, [&](const LogRecord& later) {
             return later.offset > record.offset && !later.broken && later.key == record.key;
           });
  }

  void CheckSafety() {
    for (int32_t partition = 0; partition < std::ssize(world_.logs); ++partition) {
      const int64_t checkpoint = world_.store.PositionOf(partition);
      for (const LogRecord& record : world_.logs[partition].records) {
        if (record.offset >= checkpoint) break;
        if (WasPassed(partition, record)) {
          ASSERT_TRUE(record.broken || record.id.starts_with("poison") ||
                      world_.skipped.contains({partition, record.offset}))
              << "a good record is dead-lettered";
          continue;
        }
        ASSERT_FALSE(IsBad(record) && !IsSuperseded(partition, record))
            << "a checkpoint has passed offset " << record.offset;
        if (record.id.empty()) continue;
        const auto stored = world_.store.versions.find(record.id);
        ASSERT_TRUE(stored != world_.store.versions.end() && stored->second >= record.version)
            << "a checkpoint is ahead of the data, at offset " << record.offset;
      }
    }
    for (const auto& sidecar : sidecars_) {
      for (const auto& [id, progress] : sidecar->core().Committable()) {
        ASSERT_LE(progress.position, world_.highest_applied[id.number])
            << "a commit is ahead of the store";
      }
      CheckBlame(sidecar->core().Status(world_.now, 0));
    }
  }

  void CheckBlame(const SinkStatus& status) {
    for (const PartitionStatus& partition : status.partitions) {
      if (!partition.hold || !partition.hold->fault.blamed()) continue;
      for (const LogRecord& record : world_.logs[partition.id.number].records) {
        if (record.offset != partition.hold->fault.offset) continue;
        ASSERT_TRUE(record.broken || record.id.starts_with("poison")) << "a good record is blamed";
      }
    }
  }

  // Whether the partition is as far as it can get, and its owner says so.
  [[nodiscard]] bool Settled(int32_t number) const {
    const SinkStatus status = sidecars_[world_.owners[number]]->core().Status(world_.now, 0);
    if (number >= std::ssize(status.partitions)) return false;
    const PartitionStatus& partition = status.partitions[number];
    const Log& log = world_.logs[number];
    if (!partition.hold) {
      return partition.state == PartitionState::kCaughtUp &&
             world_.store.PositionOf(number) == log.end;
    }
    const auto held =
        std::ranges::find(log.records, partition.hold->fault.offset, &LogRecord::offset);
    if (held == log.records.end() || !IsBad(*held) || IsSuperseded(number, *held)) return false;
    if (world_.has_dead_letter_topic && partition.hold->fault.blamed()) return false;
    return held == log.records.begin() || world_.store.PositionOf(number) > std::prev(held)->offset;
  }

  void Settle(std::string_view goal) {
    Await(goal, [&] {
      int32_t number = 0;
      while (number < std::ssize(world_.logs) && Settled(number)) ++number;
      return number == std::ssize(world_.logs);
    });
  }

  void Await(std::string_view goal, const std::function<bool()>& reached) {
    for (int round = 0; round < 20000 && !::testing::Test::HasFailure(); ++round) {
      for (int step = 0; step < 50; ++step) Step(/*faults=*/false);
      CheckSafety();
      if (reached()) return;
    }
    ADD_FAILURE() << "waited in vain for " << goal << Report();
  }

  [[nodiscard]] std::string Report() const {
    std::string text = absl::StrCat("\nshared ", world_.shared, ", durable ", world_.durable,
                                    ", calls ", world_.calls);
    for (const auto& sidecar : sidecars_) {
      const SinkStatus status = sidecar->core().Status(world_.now, 0);
      absl::StrAppend(&text, "\na sidecar with ", status.store.retries, " retries:");
      for (const PartitionStatus& partition : status.partitions) {
        absl::StrAppend(
            &text, "\n  at ", partition.position, " of ", partition.end, " ",
            partition.hold ? Describe(partition.id, partition.kind, partition.hold->fault) : "");
      }
    }
    return text;
  }

  std::mt19937_64 random_;
  World world_;
  std::vector<std::unique_ptr<Sidecar>> sidecars_;
  StoreState backup_;
  std::map<std::string, int64_t> expected_;
};

TEST(Simulation, IsSafeThroughoutAndConverges) {
  uint64_t first = 1;
  uint64_t last = 2000;
  if (const char* seeds = secure_getenv("GRAPHSINK_SEEDS")) {
    const std::pair<std::string, std::string> range = absl::StrSplit(seeds, '-');
    ASSERT_TRUE(absl::SimpleAtoi(range.first, &first) && absl::SimpleAtoi(range.second, &last));
  }
  for (uint64_t seed = first; seed <= last && !HasFailure(); ++seed) {
    SCOPED_TRACE(absl::StrCat("GRAPHSINK_SEEDS=", seed, "-", seed));
    Simulation(seed).Run();
  }
}

}  // namespace
}  // namespace graphsink::simulation
