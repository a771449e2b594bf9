#include "core/scheduler.h"

#include <algorithm>
#include <utility>

namespace graphsink {
namespace {

using namespace std::chrono_literals;

constexpr Backoff kConflictJitter{.first = 2ms, .longest = 100ms};
// Behind a backlog a short wait delays nobody, and saves a fast store many small calls.
constexpr Duration kBacklogWait = 10ms;
constexpr int kSuccessesForAnotherCall = 16;

// An upper bound on what a partition's range adds to an encoded batch.
size_t RangeWireBytes(const PartitionId& id, const CheckpointKey& key) {
  constexpr size_t kNumbersAndFraming = 64;
  return id.source.size() + key.sink_name.size() + key.source_id.size() + kNumbersAndFraming;
}

}  // namespace

BatchLimits LimitsFor(const StoreReport& report) {
  constexpr int kMostCalls = 32;
  constexpr int kMostBytes = 16 << 20;
  BatchLimits limits{.calls = std::clamp(report.max_concurrent_calls, 1, kMostCalls)};
  if (report.preferred_batch_bytes > 0) {
    limits.bytes = std::min(report.preferred_batch_bytes, kMostBytes);
  }
  if (report.preferred_batch_rows > 0) limits.rows = report.preferred_batch_rows;
  return limits;
}

int Scheduler::CallsAllowed() const {
  return std::min(limits_.calls, lowered_calls_.value_or(limits_.calls));
}

std::shared_ptr<const Plan> Scheduler::NextPlan(Instant now) {
  if (now < not_before_) return nullptr;
  if (std::ssize(calling_) < CallsAllowed()) {
    const Candidates candidates = FindCandidates(/*ahead=*/false, now);
    if (candidates.partitions.empty()) {
      linger_.reset();
    } else {
      const Instant since = linger_ ? linger_->since : now;
      const Duration wait = std::max(limits_.max_wait, candidates.expect_more ? kBacklogWait : 0ms);
      linger_ = {.since = since, .until = since + wait};
      if (!candidates.fill_a_batch && now < linger_->until) return nullptr;
      linger_.reset();
      BeginCall(Assemble(candidates, now));
      return calling_.back();
    }
  }
  if (ahead_) return nullptr;
  const Candidates candidates = FindCandidates(/*ahead=*/true, now);
  if (candidates.fill_a_batch) ahead_ = Assemble(candidates, now);
  return ahead_;
}

Scheduler::Candidates Scheduler::FindCandidates(bool ahead, Instant now) {
  // A batch takes only its share of the partitions that have work, which leaves some for the other
  // calls. Behind a backlog those are few, since a fetch is filled from one partition.
  const auto active = std::ranges::count_if(partitions_, [&](const auto& entry) {
    return entry.second.Draining() || busy_.contains(entry.first);
  });
  const int64_t share = limits_.mix_partitions ? (active + CallsAllowed() - 1) / CallsAllowed() : 1;

  Candidates found;
  size_t bytes = 0;
  size_t rows = 0;
  auto entry = partitions_.upper_bound(last_served_);
  for (size_t seen = 0; seen < partitions_.size(); ++seen, ++entry) {
    if (entry == partitions_.end()) entry = partitions_.begin();
    const auto& [id, partition] = *entry;
    if (!partition.CanSend(now) || (!ahead && busy_.contains(id))) continue;
    if (ahead_ && std::ranges::contains(ahead_->parts, id, &Plan::Part::partition)) continue;
    if (partition.suspect()) {
      // It goes alone, in its turn, and only once the call before it has been answered.
      if (ahead || !found.partitions.empty()) break;
      return {.partitions = {entry}, .fill_a_batch = true};
    }
    found.partitions.push_back(entry);
    found.expect_more |= partition.ExpectsMore();
    bytes += partition.backlog().wire_bytes();
    rows += partition.backlog().deltas();
    found.fill_a_batch = bytes >= limits_.bytes || rows >= limits_.rows;
    if (found.fill_a_batch || std::ssize(found.partitions) >= share) break;
  }
  return found;
}

std::shared_ptr<const Plan> Scheduler::Assemble(const Candidates& candidates, Instant now) {
  auto plan = std::make_shared<Plan>();
  Room room{.bytes = limits_.bytes, .deltas = limits_.rows};
  for (const auto& entry : candidates.partitions) {
    auto& [id, partition] = *entry;
    room.bytes -= std::min(room.bytes, RangeWireBytes(id, partition.key()));
    std::vector<Slice> slices = partition.Take(room, now);
    if (slices.empty()) break;
    if (Replayable(partition.kind())) {
      plan->ranges.push_back(
          {.from = slices.front().from().offset,
           .to = {
               .key = partition.key(), .source_name = id.source, .position = slices.back().to()}});
    }
    plan->parts.push_back(
        {.partition = id, .epoch = partition.epoch(), .slices = std::move(slices)});
    last_served_ = id;
    if (room.full) break;
  }
  return plan;
}

void Scheduler::BeginCall(std::shared_ptr<const Plan> plan) {
  for (const Plan::Part& part : plan->parts) busy_.insert(part.partition);
  calling_.push_back(std::move(plan));
}

Scheduler::Turn Scheduler::TurnOf(const Plan& plan) const {
  if (ahead_.get() == &plan) return Turn::kWait;
  const bool calling =
      std::ranges::any_of(calling_, [&](const auto& other) { return other.get() == &plan; });
  return calling ? Turn::kCall : Turn::kDrop;
}

void Scheduler::Finish(const Plan& plan, const absl::Status& result, std::span<const Counts> counts,
                       Instant now) {
  ++calls_;
  if (result.ok()) {
    conflicts_in_a_row_ = 0;
    if (lowered_calls_ && ++successes_in_a_row_ % kSuccessesForAnotherCall == 0) ++*lowered_calls_;
    if (lowered_calls_ >= limits_.calls) lowered_calls_.reset();
  } else {
    ++retries_;
    // It may continue this batch, so it goes back first.
    DropAhead();
    if (absl::IsAborted(result)) OnConflict(now);
  }
  for (size_t i = 0; i < plan.parts.size(); ++i) {
    const Plan::Part& part = plan.parts[i];
    busy_.erase(part.partition);
    Partition* partition = Find(part);
    if (partition == nullptr) continue;
    if (result.ok()) {
      partition->Acknowledge(part, counts[i], now);
    } else {
      partition->Fail(part, result, /*alone=*/plan.parts.size() == 1, now);
    }
  }
  std::erase_if(calling_, [&](const auto& other) { return other.get() == &plan; });
}

void Scheduler::OnConflict(Instant now) {
  lowered_calls_ = std::max(1, CallsAllowed() / 2);
  successes_in_a_row_ = 0;
  const Duration longest = kConflictJitter.After(++conflicts_in_a_row_);
  not_before_ = now + Duration(random_() % static_cast<uint64_t>(longest.count()));
}

void Scheduler::Settle(bool store_serving) {
  if (!ahead_) return;
  const bool outdated = std::ranges::any_of(ahead_->parts, [&](const Plan::Part& part) {
    const Partition* partition = Find(part);
    return partition == nullptr || partition->epoch() != part.epoch;
  });
  if (outdated || !store_serving) {
    DropAhead();
  } else if (std::ssize(calling_) < CallsAllowed() &&
             std::ranges::none_of(ahead_->parts, [&](const Plan::Part& part) {
               return busy_.contains(part.partition);
             })) {
    BeginCall(std::exchange(ahead_, nullptr));
  }
}

void Scheduler::DropAhead() {
  if (!ahead_) return;
  for (const Plan::Part& part : ahead_->parts) {
    if (Partition* partition = Find(part)) partition->PutBack(part);
  }
  ahead_.reset();
}

Partition* Scheduler::Find(const Plan::Part& part) {
  const auto entry = partitions_.find(part.partition);
  return entry == partitions_.end() ? nullptr : &entry->second;
}

Instant Scheduler::NextWake(Instant now) const {
  if (not_before_ > now) return not_before_;
  return linger_ && linger_->until > now ? linger_->until : kNever;
}

}  // namespace graphsink
