#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "core/partition.h"

namespace graphsink {

using Partitions = std::map<PartitionId, Partition>;

struct BatchLimits {
  size_t bytes = size_t{1} << 20;
  size_t rows = Room::kUnlimited;
  int calls = 1;
  // Whether a batch may hold several partitions.
  bool mix_partitions = true;
  // How long a batch that is not full waits for more.
  Duration max_wait{};
};

// What the store asks for, within the bounds that store.proto gives.
BatchLimits LimitsFor(const StoreReport& report);

// Decides which records go into which batch, and when its call may be made.
//
// While the store is as busy as it may be, one more batch is planned, but only a full one: its
// sender can encode it meanwhile, and a smaller one would do better to keep growing.
class Scheduler {
 public:
  enum class Turn : uint8_t { kCall, kWait, kDrop };

  Scheduler(Partitions& partitions, uint64_t seed) : partitions_(partitions), random_(seed) {}

  void SetLimits(const BatchLimits& limits) { limits_ = limits; }

  // Null if there is nothing to send yet.
  std::shared_ptr<const Plan> NextPlan(Instant now);

  // After kCall the sender must call the store and Finish. After kDrop it forgets the plan.
  [[nodiscard]] Turn TurnOf(const Plan& plan) const;

  // `counts` has an entry for each part if the call succeeded.
  void Finish(const Plan& plan, const absl::Status& result, std::span<const Counts> counts,
              Instant now);

  // Starts or drops the batch that was planned ahead. Call it after any change to a partition.
  void Settle(bool store_serving);

  [[nodiscard]] Instant NextWake(Instant now) const;
  [[nodiscard]] bool idle() const { return calling_.empty() && !ahead_; }
  [[nodiscard]] int64_t calls() const { return calls_; }
  [[nodiscard]] int64_t retries() const { return retries_; }

 private:
  struct Candidates {
    std::vector<Partitions::iterator> partitions;
    bool fill_a_batch = false;
    bool expect_more = false;
  };

  // A batch that is waiting to fill up.
  struct Linger {
    Instant since;
    Instant until;
  };

  Candidates FindCandidates(bool ahead, Instant now);
  std::shared_ptr<const Plan> Assemble(const Candidates& candidates, Instant now);
  void BeginCall(std::shared_ptr<const Plan> plan);
  void DropAhead();
  void OnConflict(Instant now);
  Partition* Find(const Plan::Part& part);
  [[nodiscard]] int CallsAllowed() const;

  Partitions& partitions_;
  BatchLimits limits_;
  std::mt19937_64 random_;

  std::vector<std::shared_ptr<const Plan>> calling_;
  std::shared_ptr<const Plan> ahead_;
  // The partitions of calling_, whatever their epoch.
  std::set<PartitionId> busy_;
  // The next batch starts after this one, so that every partition gets its turn.
  PartitionId last_served_;
  std::optional<Linger> linger_;

  // Set while conflicts have lowered the number of calls at a time.
  std::optional<int> lowered_calls_;
  int conflicts_in_a_row_ = 0;
  int successes_in_a_row_ = 0;
  Instant not_before_;

  int64_t calls_ = 0;
  int64_t retries_ = 0;
};

}  // namespace graphsink
