#include "simulation/sidecar.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <utility>

namespace graphsink::simulation {

Sidecar::Sidecar(World& world, size_t number, std::mt19937_64& random)
    : world_(world),
      number_(number),
      random_(random),
      core_({.parallel = Below(5) != 0,
             .batch_rows = 1 + Below(20),
             .dead_letter_limit = world.has_dead_letter_topic ? INT32_MAX : 0,
             .seed = random()}),
      triage_(std::make_unique<DeltaDecoder>(), this, world.has_dead_letter_topic ? INT32_MAX : 0) {
}

absl::Status Sidecar::Write(const RecordName& name, const Record& /*record*/,
                            std::string_view /*reason*/) {
  if (dead_letters_fail_) return absl::UnavailableError("down");
  world_.dead_letters.emplace(name.partition.number, name.offset);
  return absl::OkStatus();
}

// Now and then an operator pauses, or skips what a partition is held on.
void Sidecar::Operate() {
  core_.SetPaused(Below(4) == 0, world_.now);
  for (const PartitionStatus& partition : core_.Status(world_.now, 0).partitions) {
    if (!partition.hold || Below(4) != 0) continue;
    const int64_t offset = partition.hold->fault.offset;
    if (core_.Skip(partition.id, offset, world_.now).ok())
      world_.skipped.emplace(partition.id.number, offset);
  }
}

void Sidecar::Step(bool faults) {
  const size_t choice = Below(20);
  if (!faults) core_.SetPaused(false, world_.now);
  if (faults && Below(100) == 0) {
    Operate();
  } else if (choice == 0) {
    Survey();
  } else if (choice < 6) {
    Read(faults);
  } else if (choice < 10) {
    Probe();
  } else if (choice < 13) {
    PlanCall();
  } else {
    AdvanceCall(faults);
  }
  TakeWork();
}

void Sidecar::TakeWork() {
  Work work = core_.TakeWork();
  std::ranges::move(work.orders, std::back_inserter(mail_));
  if (work.probe) next_probe_ = {};
}

void Sidecar::Survey() {
  SourceState topic{.name = "t", .id = "id", .compacted = world_.compacted};
  std::set<PartitionId> granted;
  for (int32_t partition = 0; partition < std::ssize(world_.logs); ++partition) {
    topic.ends.emplace_back(world_.logs[partition].end);
    if (world_.owners[partition] == number_) granted.insert({"t", partition});
  }
  // The two come from different threads, so either may be first to show a new partition.
  if (Below(2) == 0) {
    core_.OnSurvey({topic}, world_.now);
  } else {
    core_.OnAssignment(granted, world_.now);
  }
}

void Sidecar::Read(bool faults) {
  if (Below(2) == 0) {
    for (const ReadOrder& order : std::exchange(mail_, {})) {
      readings_.erase({order.partition.number, order.search});
      if (order.from)
        readings_[{order.partition.number, order.search}] = {order, order.from->offset};
    }
  }
  if (readings_.empty()) return;
  const auto entry = std::next(readings_.begin(), static_cast<int>(Below(readings_.size())));
  Reading& reading = entry->second;
  const Log& log = world_.logs[reading.order.partition.number];

  std::vector<Record> records;
  auto next = std::ranges::lower_bound(log.records, reading.position, {}, &LogRecord::offset);
  for (size_t left = 1 + Below(15); left > 0 && next != log.records.end(); --left, ++next) {
    records.push_back({.position = {next->offset}, .key = next->key, .value = next->value});
  }
  const Delivery delivery{.order = &reading.order,
                          .from = {reading.position},
                          .to = {records.empty() ? log.end : records.back().position.offset + 1},
                          .records = records};
  if (delivery.to == delivery.from && std::exchange(reading.reported_end, true)) return;
  reading.position = delivery.to.offset;
  if (reading.order.search) return core_.OnFindings(finder_.Read(delivery), world_.now);

  auto chunk = std::make_shared<Chunk>();
  dead_letters_fail_ = faults && Below(3) == 0;
  Arrival arrival = triage_.Decode(delivery, *chunk);
  if (arrival.fault) readings_.erase(entry);
  arrival.chunk = chunk;
  core_.OnArrival(std::move(arrival), world_.now);
}

// Asking, the store's answering and the answer's arrival are three steps.
void Sidecar::Probe() {
  if (!probing_) {
    probing_ = world_.now >= next_probe_;
    if (!probing_) return;
    core_.BeginProbe();
    next_probe_ = kNever;
  } else if (!answer_) {
    answer_ = absl::UnavailableError("down");
    if (!world_.store_up) return;
    answer_ = StoreReport{.serving = true,
                          .checkpoints = world_.store.checkpoints.All(),
                          .shared = world_.shared,
                          .max_concurrent_calls = world_.calls};
  } else {
    core_.EndProbe(*std::move(answer_), world_.now);
    answer_.reset();
    probing_ = false;
    next_probe_ = std::min(next_probe_, world_.now + core_.ProbeInterval());
  }
}

void Sidecar::PlanCall() {
  core_.Tick(world_.now);
  Call call{.plan = core_.NextPlan(world_.now), .builder = std::make_unique<BatchBuilder>()};
  if (!call.plan) return;
  call.batch = &call.plan->Build(*call.builder);
  calls_.push_back(std::move(call));
}

// Sending, the store's running it and the answer's arrival are three steps.
void Sidecar::AdvanceCall(bool faults) {
  if (calls_.empty()) return;
  const auto call = std::next(calls_.begin(), static_cast<int>(Below(calls_.size())));
  const size_t mishap = faults ? Below(40) : SIZE_MAX;
  const auto finish = [&](const absl::Status& result) {
    core_.FinishCall(*call->plan, result, call->builder->Tally({}), world_.now);
  };
  if (!call->sent) {
    const Scheduler::Turn turn = core_.TurnOf(*call->plan);
    if (turn == Scheduler::Turn::kCall) CheckCall(*call);
    call->sent = turn == Scheduler::Turn::kCall;
    if (turn == Scheduler::Turn::kDrop) calls_.erase(call);
  } else if (mishap == 0 && !call->abandoned) {
    finish(absl::DeadlineExceededError("late"));
    call->abandoned = true;
  } else if (call->result) {
    if (!call->abandoned) finish(*call->result);
    calls_.erase(call);
  } else if (mishap < 6) {
    call->result = mishap < 4 ? absl::AbortedError("conflict") : absl::UnknownError("hiccup");
  } else {
    call->result = world_.Apply(*call->batch);
  }
}

void Sidecar::CheckCall(const Call& call) const {
  std::multiset<int32_t> partitions;
  int running = 0;
  for (const Call& other : calls_) {
    if (&other != &call && (!other.sent || other.abandoned)) continue;
    ++running;
    for (const Range& range : other.batch->ranges) partitions.insert(range.to.key.partition);
  }
  EXPECT_LE(running, world_.calls);
  EXPECT_FALSE(call.batch->ranges.empty());
  for (const Range& range : call.batch->ranges) {
    EXPECT_EQ(partitions.count(range.to.key.partition), 1) << "a partition is in two calls";
    EXPECT_LT(range.from, range.to.position.offset);
  }
  std::set<std::string_view> ids;
  for (const Batch::Group& group : call.batch->groups) {
    for (const Delta* delta : group) EXPECT_TRUE(ids.insert(delta->id).second);
  }
  EXPECT_LE(ids.size(), core_.limits().rows);
}

}  // namespace graphsink::simulation
