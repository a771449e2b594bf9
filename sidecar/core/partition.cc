#include "core/partition.h"

#include <algorithm>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "delta/printable.h"

namespace graphsink {
namespace {

using namespace std::chrono_literals;

constexpr Backoff kHalvingBackoff{.first = 2ms, .longest = 250ms};
// Each try takes the store down again, and the other partitions with it.
constexpr Backoff kCrashBackoff{.first = 30s, .longest = 1h};
// A larger one is worth a call by itself.
constexpr size_t kSmallBacklogBytes = size_t{128} << 10;
constexpr Duration kLongestWaitForSenders = 10ms;
// Past this many, ABORTED is taken as any other failure, so that it cannot go on unseen.
constexpr int kMostConflictsInARow = 30;

}  // namespace

Partition::Partition(PartitionName name, CheckpointKey key, bool ready, PartitionContext& context)
    : name_(std::move(name)),
      key_(std::move(key)),
      context_(context),
      ready_(ready),
      holder_(name_, context) {}

void Partition::SetOwned(bool owned) {
  if (owned == this->owned()) return;
  StopReading();
  holder_.Forget();
  suspicion_ = {};
  phase_ = owned ? Phase::kAwaitingCheckpoint : Phase::kElsewhere;
  context_.work.probe |= owned;
  // Pushes need no checkpoint, so they can queue before the store is there.
  if (owned && kind() == SourceKind::kPush) {
    phase_ = Phase::kReading;
    heard_ = true;
  }
}

void Partition::OnSurvey(const SourceState& source, Instant now) {
  const std::optional<int64_t> end = source.ends[name_.id.number];
  published_ = source.published.empty() ? end : source.published[name_.id.number];
  holder_.SetSupersedes(source.compacted);
  end_is_current_ = end.has_value();
  if (!end) return;
  if (acked_.offset >= end_.value_or(0)) level_at_ = now;
  end_ = end;
  checkpoint_in_log_ |= confirmed_ && confirmed_ <= end_;
  if (source.open_ended) return;
  // A refill cannot get further than the log goes.
  acked_before_loss_ = std::min(acked_before_loss_, *end);
  // The store may have everything already, and only its word on that is missing.
  context_.work.probe |= !target_ && acked_.offset >= *end;
  target_ = std::min(*end, target_.value_or(*end));
}

void Partition::Accept(Arrival arrival) {
  if (arrival.epoch != epoch_ || paused_) return;
  const Chunk& chunk = *arrival.chunk;
  CHECK_EQ(chunk.from.offset, read_to_);
  CHECK_GE(chunk.to.offset, read_to_);
  read_to_ = chunk.to.offset;
  if (returning_to_ && read_to_ >= *returning_to_) {
    returning_to_.reset();
    not_before_ = {};
  }
  heard_ = true;
  upcoming_ = std::move(arrival.fault);
  holder_.OnPassed(std::move(arrival.passed));
  if (chunk.to.offset > chunk.from.offset) {
    backlog_.Append(std::move(arrival.chunk));
  } else if (hold() && !upcoming_ && replayable() && read_to_ <= hold()->fault.offset &&
             !holder_.Is(Cause::kCheckpointsNotKept)) {
    // The end came before the fault did.
    holder_.Release();
  }
}

bool Partition::AtHeldRecordTooSoon(Instant now) const {
  return holder_.AwaitsRetry(now) && hold()->fault.from_store() &&
         backlog_.NextOffset() == hold()->fault.offset;
}

bool Partition::CanSend(Instant now) const {
  return Draining() && !doubt_ && now >= not_before_ && !AtHeldRecordTooSoon(now);
}

std::vector<Slice> Partition::Take(Room& room, Instant now) {
  const int64_t next = backlog_.NextOffset();
  int64_t stop = suspicion_.Boundary(next);
  if (holder_.AwaitsRetry(now) && next < hold()->fault.offset)
    stop = std::min(stop, hold()->fault.offset);
  if (suspect()) room.records = suspicion_.batch_records();
  const std::optional<int64_t> oldest_ms = backlog_.OldestTimestampMs();
  std::vector<Slice> slices = backlog_.Take(room, stop);
  if (!slices.empty() && parts_out_++ == 0) {
    oldest_out_ms_ = oldest_ms;
    waiting_since_ = now;
  }
  return slices;
}

void Partition::PutBack(const Plan::Part& part) {
  if (part.epoch != epoch_) return;
  backlog_.PutBack(part.slices);
  if (--parts_out_ > 0) return;
  oldest_out_ms_.reset();
  outage_during_call_ = false;
}

void Partition::Acknowledge(const Plan::Part& part, const Counts& counts, Instant now) {
  counts_ += counts;
  if (part.epoch != epoch_) return;
  CHECK_EQ(part.slices.front().from().offset, acked_.offset);
  const Slice& last = part.slices.back();
  // Being done, and being ready, wait for the store's word.
  for (const int64_t goal : {target_.value_or(0), acked_before_loss_}) {
    context_.work.probe |= acked_.offset < goal && last.to().offset >= goal;
  }
  if (kind() == SourceKind::kPush) OnPushesTaken(last.to().offset, now);
  acked_ = last.to();
  level_at_ = waiting_since_ = now;
  conflicts_ = 0;
  outage_during_call_ = false;
  suspicion_.Acquit(acked_.offset);
  holder_.OnAcknowledged(part.slices);
  if (hold() && acked_.offset > hold()->fault.offset && !holder_.Is(Cause::kCheckpointsNotKept)) {
    holder_.Release();
  }
  if (--parts_out_ == 0) {
    oldest_out_ms_.reset();
  } else if (!last.records().empty()) {
    oldest_out_ms_ = last.records().back().timestamp_ms;
  }
}

// Senders that get their answer mostly send again at once. A moment's wait for them keeps them all
// in one batch, where they would otherwise split into two that take turns.
void Partition::OnPushesTaken(int64_t to, Instant now) {
  context_.work.pushed_to = to;
  if (backlog_.wire_bytes() > kSmallBacklogBytes) return;
  returning_to_ = read_to_ + (to - acked_.offset);
  not_before_ = now + std::min<Duration>((now - waiting_since_) / 2, kLongestWaitForSenders);
}

void Partition::Fail(const Plan::Part& part, absl::Status error, bool alone, Instant now) {
  if (part.epoch != epoch_) return;
  const bool store_went_down = outage_during_call_;
  PutBack(part);
  if (absl::IsAborted(error) && ++conflicts_ <= kMostConflictsInARow) return;
  doubt_ = Doubt{.error = std::move(error),
                 .slices = part.slices,
                 .alone = alone,
                 .took = now - waiting_since_,
                 .after_probe = context_.probes,
                 .store_went_down = store_went_down};
  context_.work.probe = true;
}

void Partition::BeginProbe() {
  acked_at_probe_ = acked_.offset;
  epoch_at_probe_ = epoch_;
}

void Partition::OnOutage() {
  OnDisconnect();
  outage_during_call_ |= parts_out_ > 0;
  if (doubt_) doubt_->store_went_down = true;
}

void Partition::OnCheckpoint(Position checkpoint, Instant now) {
  if (!replayable()) checkpoint = {.offset = acked_at_probe_};
  if (checkpoint.offset < confirmed_) OnLoss(*confirmed_);
  confirmed_ = checkpoint.offset;
  checkpoint_in_log_ |= confirmed_ <= end_;
  if (phase_ == Phase::kElsewhere) {
    if (checkpoint != acked_) level_at_ = now;
    acked_ = checkpoint;
    return;
  }
  // Reading began or ended after the store was asked, so the answer may be out of date.
  if (epoch_at_probe_ != epoch_) return;
  if (phase_ == Phase::kAwaitingCheckpoint) {
    holder_.Forget();
    Read(checkpoint, now);
    return;
  }

  std::optional<Doubt> doubt;
  if (doubt_ && context_.probes > doubt_->after_probe) doubt = std::exchange(doubt_, std::nullopt);
  const bool lost_data = checkpoint.offset < acked_at_probe_;
  if (lost_data) {
    // It may be another store now. But finding those again would undo the search for what killed
    // it.
    if (!doubt && !doubt_ && suspicion_.failures() == 0) holder_.ForgetRejections();
    Rewind(checkpoint, now);
  } else if (checkpoint.offset > acked_.offset && parts_out_ == 0) {
    // A call that seemed to fail did commit, or another sidecar got further.
    suspicion_.Acquit(checkpoint.offset);
    holder_.ReportPassedBefore(checkpoint.offset);
    if (hold() && checkpoint.offset > hold()->fault.offset) holder_.Release();
    Read(checkpoint, now);
    return;
  } else if (checkpoint.offset > 0) {
    unexplained_rewinds_ = 0;
    if (holder_.Is(Cause::kCheckpointsNotKept)) holder_.Release();
  }
  if (doubt) Judge(*doubt, lost_data, now);
}

void Partition::OnRecreated(std::string reason, Instant now) {
  confirmed_ = 0;
  if (!owned() || (phase_ == Phase::kAwaitingCheckpoint && hold())) return;
  acked_ = {};
  BeginHold({.cause = Cause::kSourceReplaced, .reason = std::move(reason)}, now);
  // Reading begins with the first Status that no longer shows the old topic.
  phase_ = Phase::kAwaitingCheckpoint;
}

void Partition::OnLoss(int64_t had) {
  // What the store had of a source that was replaced is no measure of this one.
  if (!holder_.Is(Cause::kSourceReplaced)) acked_before_loss_ = std::max(acked_before_loss_, had);
  ready_ = false;
  holder_.OnRewind();
}

void Partition::Rewind(Position checkpoint, Instant now) {
  ++context_.rewinds;
  OnLoss(acked_.offset);
  if (checkpoint.offset == 0 && ++unexplained_rewinds_ > kStrikes) {
    acked_ = checkpoint;
    BeginHold({.cause = Cause::kCheckpointsNotKept,
               .reason = "the store acknowledges batches, but its Status does not report their "
                         "checkpoints; make it save the checkpoint of each range and return it"},
              now);
    return;
  }
  context_.Note(Notice::Level::kWarning,
                absl::StrCat("the store has lost data: its checkpoint for ",
                             Describe(name_.id, kind()), " went back from ", acked_at_probe_,
                             " to ", checkpoint.offset, "; reading again from there"));
  if (hold() && !hold()->fault.about_record()) holder_.Forget();
  Read(checkpoint, now);
}

// Tells failures apart. The store is healthy now, so this is no longer an outage.
void Partition::Judge(const Doubt& doubt, bool lost_data, Instant now) {
  if (lost_data && absl::IsFailedPrecondition(doubt.error)) return;
  const Cause cause = doubt.CauseGiven(lost_data);
  const bool crashed = cause == Cause::kStoreCrashed;
  const bool found = suspicion_.Narrow(doubt.slices, doubt.alone, crashed);

  if (found && (!crashed || suspicion_.crashes() >= kStrikes)) {
    Fault fault = doubt.FaultFor(cause);
    fault.rest =
        crashed ? kCrashBackoff.After(suspicion_.crashes() - kStrikes + 1) : 4 * doubt.took;
    OnFault(std::move(fault), now);
    // The records before it went with the store, and must not wait for it.
    if (lost_data && replayable()) Read(acked_, now);
  } else if (cause == Cause::kStoreFailed) {
    not_before_ = now + kHalvingBackoff.After(suspicion_.failures());
    // Other searches end in a moment, but each step of this one takes the whole timeout.
    if (!absl::IsDeadlineExceeded(doubt.error) || search_logged_at_ > now - kHoldReminder) return;
    search_logged_at_ = now;
    context_.Note(
        Notice::Level::kWarning,
        absl::StrCat(Describe(name_.id, kind()), ": the store is healthy, but a call timed out (",
                     Printable(doubt.error.message()), "); trying smaller batches"));
  }
}

void Partition::Settle(Instant now) {
  if (phase_ == Phase::kHeld && !holder_.AwaitsRetry(now)) Retry(now);
  UpdateReadiness();
  if (phase_ != Phase::kReading) return;
  if (suspicion_.failures() > 0 && read_to_ >= suspicion_.until() && replayable() && !paused_)
    PauseAfterSuspects();
  if (parts_out_ > 0 || doubt_) return;
  if (backlog_.empty() && paused_) {
    Read(acked_, now);
  } else if (backlog_.empty()) {
    if (upcoming_) OnFault(*std::exchange(upcoming_, std::nullopt), now);
  } else if (AtHeldRecordTooSoon(now)) {
    // A refill has come back to the held record before its time.
    Park();
  }
}

void Partition::Retry(Instant now) {
  if (replayable()) return Read(acked_, now);
  phase_ = Phase::kReading;
  // What a stream has given is all in the backlog, so it is passed there.
  if (!holder_.passes() || !holder_.passes()->contains(hold()->fault.offset)) return;
  holder_.Report(Refusal::Action::kSkipped, hold()->fault);
  counts_.Add(Fate::kSkipped);
  DropFirstRecord();
  holder_.Release();
}

void Partition::DropFirstRecord() {
  Room one{.records = 1};
  const std::vector<Slice> dropped = backlog_.Take(one, read_to_);
  if (!dropped.empty()) acked_ = dropped.back().to();
  suspicion_.Acquit(acked_.offset);
}

// A search can take long, and what waits behind it would use up the memory of all partitions.
void Partition::PauseAfterSuspects() {
  paused_ = true;
  upcoming_.reset();
  backlog_.DropFrom(suspicion_.until());
  Order(std::nullopt);
}

Instant Partition::NextWake(Instant now) const {
  if (phase_ == Phase::kHeld) return hold()->retry_at;
  return Draining() && not_before_ > now ? not_before_ : kNever;
}

void Partition::Read(Position from, Instant now) {
  StopReading();
  if (from != acked_) level_at_ = now;
  phase_ = Phase::kReading;
  acked_ = from;
  read_to_ = from.offset;
  Order(from);
}

void Partition::Order(std::optional<Position> from) {
  if (from) {
    passes_ordered_ = holder_.passes();
    dead_letters_until_ = suspicion_.failures() > 0 && context_.dead_letter_limit > 0
                              ? suspicion_.until()
                              : INT64_MAX;
  }
  context_.work.orders.push_back({.partition = name_.id,
                                  .source_id = name_.source_id,
                                  .epoch = epoch_,
                                  .from = from,
                                  .passes = passes_ordered_,
                                  .dead_letters_in_a_row = holder_.dead_letters_in_a_row(),
                                  .dead_letters_until = dead_letters_until_});
}

void Partition::StopReading() {
  epoch_ = ++context_.last_epoch;
  if (phase_ == Phase::kReading) Order(std::nullopt);
  read_to_ = 0;
  heard_ = paused_ = outage_during_call_ = false;
  backlog_.Clear();
  holder_.ForgetPassed();
  parts_out_ = 0;
  oldest_out_ms_.reset();
  upcoming_.reset();
  doubt_.reset();
}

// Everything before the fault is applied.
void Partition::OnFault(Fault fault, Instant now) {
  if (kind() == SourceKind::kPush) {
    // Its sender still has it, and a hold would stop every other sender.
    holder_.Report(Refusal::Action::kReturned, std::move(fault));
    return DropFirstRecord();
  }
  const auto names = [&](const std::shared_ptr<const Passes>& passes) {
    return passes && passes->contains(fault.offset);
  };
  const bool newly_passed = replayable() && names(holder_.passes()) && !names(passes_ordered_);
  const bool put_off = fault.cause == Cause::kBrokenRule && fault.offset >= dead_letters_until_ &&
                       suspicion_.failures() == 0;
  if (newly_passed || put_off || holder_.DeadLetter(fault) || holder_.Supersede(fault)) {
    return Read(acked_, now);
  }
  BeginHold(std::move(fault), now);
}

void Partition::BeginHold(Fault fault, Instant now) {
  const bool retry = replayable() || fault.from_store();
  const Duration rest = fault.rest;
  holder_.Begin(std::move(fault), end_.value_or(0), now,
                retry ? std::optional(rest) : std::nullopt);
  held_at_ = acked_.offset;
  Park();
  UpdateReadiness();
}

// What can be read again is dropped, so that a held partition takes no memory and its retry sees
// what the source has by then.
void Partition::Park() {
  if (replayable()) StopReading();
  phase_ = Phase::kHeld;
  context_.work.probe |= confirmed_ < acked_.offset;
}

}  // namespace graphsink
