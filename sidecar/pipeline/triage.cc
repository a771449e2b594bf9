#include "pipeline/triage.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace graphsink {
namespace {

// The first of the records that is to be passed.
auto FirstPassed(std::span<const Record> records, const Passes* passes) {
  if (passes == nullptr || passes->lower_bound(records.front().position.offset) == passes->end()) {
    return records.end();
  }
  return std::ranges::find_if(
      records, [&](const Record& record) { return passes->contains(record.position.offset); });
}

Refusal::Action ActionOf(Fate fate) {
  if (fate == Fate::kSkipped) return Refusal::Action::kSkipped;
  return fate == Fate::kSuperseded ? Refusal::Action::kSuperseded : Refusal::Action::kDeadLettered;
}

}  // namespace

Arrival Triage::Decode(const Delivery& delivery, Chunk& chunk) {
  const ReadOrder& order = *delivery.order;
  Arrival arrival{.partition = order.partition, .epoch = order.epoch};
  chunk.from = delivery.from;
  Streak& streak = streaks_[order.partition];
  if (streak.epoch != order.epoch) streak = {order.epoch, order.dead_letters_in_a_row};

  // A decoder may copy all that it is given, so after a failure it gets a little at a time.
  size_t most = delivery.records.size();
  for (auto rest = delivery.records; !rest.empty() && !arrival.fault && !chunk.full();
       rest = delivery.records.subspan(chunk.records.size())) {
    const size_t before = chunk.records.size();
    const auto run = rest.first(std::min(most, rest.size()));
    const std::span<const Record> plain(run.begin(), FirstPassed(run, order.passes.get()));
    if (plain.empty()) {
      const Pass& pass = order.passes->at(run.front().position.offset);
      Fault fault = FaultOf(run.front(), absl::UnknownError(""));
      fault.cause = Cause::kStoreRejected;
      fault.reason = pass.reason;
      PassOver(order, run.front(), pass.fate, std::move(fault), chunk, arrival);
      continue;
    }
    const absl::Status error = decoder_->Decode(plain, chunk);
    if (chunk.records.size() > before) streak.dead_letters = 0;
    most = error.ok() ? std::min(2 * most, delivery.records.size()) : 1;
    if (error.ok()) continue;
    const Record& refused = delivery.records[chunk.records.size()];
    Fault fault = FaultOf(refused, error);
    if (fault.blamed() && fault.offset < order.dead_letters_until && streak.dead_letters < limit_) {
      PassOver(order, refused, Fate::kDeadLettered, std::move(fault), chunk, arrival);
    } else {
      arrival.fault = std::move(fault);
    }
  }
  const bool whole = chunk.records.size() == delivery.records.size();
  chunk.to = whole ? delivery.to : delivery.records[chunk.records.size()].position;
  if (whole) arrival.fault = delivery.fault;
  return arrival;
}

void Triage::PassOver(const ReadOrder& order, const Record& record, Fate fate, Fault fault,
                      Chunk& chunk, Arrival& arrival) {
  if (fate == Fate::kDeadLettered) {
    const RecordName name{
        .partition = order.partition, .offset = fault.offset, .topic_id = order.source_id};
    if (const absl::Status written = dead_letters_->Write(name, record, fault.reason);
        !written.ok()) {
      absl::StrAppend(&fault.reason, "; it cannot be dead-lettered: ", written.message());
      arrival.fault = std::move(fault);
      return;
    }
  }
  chunk.EndRecord(record.position, record.timestamp_ms, fate);
  int& in_a_row = streaks_[order.partition].dead_letters;
  in_a_row = fate == Fate::kDeadLettered ? in_a_row + 1 : 0;
  chunk.records.back().dead_letters_in_a_row = in_a_row;
  arrival.passed.push_back(
      {.action = ActionOf(fate), .partition = arrival.partition, .fault = std::move(fault)});
}

}  // namespace graphsink
