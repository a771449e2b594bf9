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
constexpr Backoff kHoldBackoff{.first = 250ms, .longest = 5s};
// Each try takes the store down again, and the other partitions with it.
constexpr Backoff kCrashBackoff{.first = 30s, .longest = 1h};
constexpr Duration kHoldReminder = 5min;
// How often a thing must happen in a row before it is taken for more than bad luck.
constexpr int kStrikes = 3;
// Past this many, ABORTED is taken as any other failure, so that it cannot go on unseen.
constexpr int kMostConflictsInARow = 30;

// The fault of the one record in `slices`, or of their range if they have none.
Fault StoreFault(Cause cause, const absl::Status& error, std::span<const Slice> slices) {
  std::string_view what = "the store fails on it";
  if (cause == Cause::kStoreRejected) what = "the store rejects it";
  if (cause == Cause::kStoreCrashed) what = "the store goes down each time it is sent this record";
  Fault fault{.cause = cause,
              .offset = slices.front().from().offset,
              .reason = absl::StrCat(what, ": ", absl::StatusCodeToString(error.code()), ": ",
                                     Printable(error.message()))};
  for (const Slice& slice : slices) {
    if (slice.records().empty()) continue;
    fault.offset = slice.records().front().position.offset;
    fault.timestamp_ms = slice.records().front().timestamp_ms;
    if (!slice.deltas().empty()) fault.key = Printable(ElementKey(slice.deltas().front()));
  }
  return fault;
}

}  // namespace

Partition::Partition(PartitionId id, SourceKind kind, CheckpointKey key, PartitionContext& context)
    : id_(std::move(id)), kind_(kind), key_(std::move(key)), context_(context) {}

void Partition::SetOwned(bool owned) {
  if (owned == this->owned()) return;
  StopReading();
  hold_.reset();
  suspicion_ = {};
  phase_ = owned ? Phase::kAwaitingCheckpoint : Phase::kElsewhere;
  context_.work.probe |= owned;
}

void Partition::SetEnd(std::optional<int64_t> end, bool open_ended, Instant now) {
  end_is_current_ = end.has_value();
  if (!end) return;
  if (acked_.offset >= end_.value_or(0)) level_at_ = now;
  end_ = end;
  checkpoint_in_log_ |= confirmed_ && confirmed_ <= end_;
  if (open_ended) return;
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
  heard_ = true;
  upcoming_ = std::move(arrival.fault);
  if (chunk.to.offset > chunk.from.offset) {
    backlog_.Append(std::move(arrival.chunk));
  } else if (hold_ && !upcoming_ && replayable() && read_to_ <= hold_->fault.offset &&
             hold_->fault.cause != Cause::kCheckpointsNotKept) {
    // The end came before the fault did.
    ReleaseHold();
  }
}

bool Partition::AwaitsRetry(Instant now) const { return hold_ && now < hold_->retry_at; }

bool Partition::AtHeldRecordTooSoon(Instant now) const {
  return AwaitsRetry(now) && hold_->fault.from_store() &&
         backlog_.NextOffset() == hold_->fault.offset;
}

bool Partition::CanSend(Instant now) const {
  return Draining() && !doubt_ && now >= not_before_ && !AtHeldRecordTooSoon(now);
}

std::vector<Slice> Partition::Take(Room& room, Instant now) {
  const int64_t next = backlog_.NextOffset();
  int64_t stop = suspicion_.Boundary(next);
  if (AwaitsRetry(now) && next < hold_->fault.offset) stop = std::min(stop, hold_->fault.offset);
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
  if (--parts_out_ == 0) oldest_out_ms_.reset();
}

void Partition::Acknowledge(const Plan::Part& part, const Counts& counts, Instant now) {
  counts_ += counts;
  if (part.epoch != epoch_) return;
  CHECK_EQ(part.slices.front().from().offset, acked_.offset);
  const Slice& last = part.slices.back();
  context_.work.probe |= target_ && acked_.offset < *target_ && last.to().offset >= *target_;
  acked_ = last.to();
  level_at_ = waiting_since_ = now;
  conflicts_ = 0;
  suspicion_.Acquit(acked_.offset);
  if (hold_ && acked_.offset > hold_->fault.offset &&
      hold_->fault.cause != Cause::kCheckpointsNotKept) {
    ReleaseHold();
  }
  if (--parts_out_ == 0) {
    oldest_out_ms_.reset();
  } else if (!last.records().empty()) {
    oldest_out_ms_ = last.records().back().timestamp_ms;
  }
}

void Partition::Fail(const Plan::Part& part, absl::Status error, bool alone, Instant now) {
  if (part.epoch != epoch_) return;
  PutBack(part);
  if (absl::IsAborted(error) && ++conflicts_ <= kMostConflictsInARow) return;
  doubt_ = Doubt{.error = std::move(error),
                 .slices = part.slices,
                 .alone = alone,
                 .took = now - waiting_since_,
                 .after_probe = context_.probes};
  context_.work.probe = true;
}

void Partition::BeginProbe() {
  acked_at_probe_ = acked_.offset;
  epoch_at_probe_ = epoch_;
}

void Partition::OnOutage() {
  OnDisconnect();
  if (doubt_ && context_.probes > doubt_->after_probe) doubt_->store_went_down = true;
}

void Partition::OnCheckpoint(Position checkpoint, Instant now) {
  if (!replayable()) checkpoint = {.offset = acked_at_probe_};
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
    hold_.reset();
    Read(checkpoint, now);
    return;
  }

  std::optional<Doubt> doubt;
  if (doubt_ && context_.probes > doubt_->after_probe) doubt = std::exchange(doubt_, std::nullopt);
  const bool lost_data = checkpoint.offset < acked_at_probe_;
  if (lost_data) {
    Rewind(checkpoint, now);
  } else if (checkpoint.offset > acked_.offset && parts_out_ == 0) {
    // A call that seemed to fail did commit, or another sidecar got further.
    suspicion_.Acquit(checkpoint.offset);
    if (hold_ && checkpoint.offset > hold_->fault.offset) ReleaseHold();
    Read(checkpoint, now);
    return;
  } else if (checkpoint.offset > 0) {
    unexplained_rewinds_ = 0;
    if (hold_ && hold_->fault.cause == Cause::kCheckpointsNotKept) ReleaseHold();
  }
  if (doubt) Judge(*doubt, lost_data, now);
}

void Partition::OnRecreated(std::string reason, Instant now) {
  confirmed_ = 0;
  if (!owned() || (phase_ == Phase::kAwaitingCheckpoint && hold_)) return;
  acked_ = {};
  BeginHold({.cause = Cause::kSourceReplaced, .reason = std::move(reason)}, now);
  // Reading begins with the first Status that no longer shows the old topic.
  phase_ = Phase::kAwaitingCheckpoint;
}

void Partition::Rewind(Position checkpoint, Instant now) {
  ++context_.rewinds;
  acked_before_loss_ = std::max(acked_before_loss_, acked_.offset);
  if (checkpoint.offset == 0 && ++unexplained_rewinds_ > kStrikes) {
    acked_ = checkpoint;
    BeginHold({.cause = Cause::kCheckpointsNotKept,
               .reason = "the store acknowledges batches, but its Status does not report their "
                         "checkpoints; make it save the checkpoint of each range and return it"},
              now);
    return;
  }
  Note(Notice::Level::kWarning,
       absl::StrCat("the store has lost data: its checkpoint for ", Describe(id_, kind_),
                    " went back from ", acked_at_probe_, " to ", checkpoint.offset,
                    "; reading again from there"));
  if (hold_ && !hold_->fault.about_record()) hold_.reset();
  Read(checkpoint, now);
}

// Tells failures apart. The store is healthy now, so this is no longer an outage.
void Partition::Judge(const Doubt& doubt, bool lost_data, Instant now) {
  if (lost_data && absl::IsFailedPrecondition(doubt.error)) return;
  Cause cause = absl::IsInvalidArgument(doubt.error) ? Cause::kStoreRejected : Cause::kStoreFailed;
  if (doubt.store_went_down || lost_data) cause = Cause::kStoreCrashed;
  const bool crashed = cause == Cause::kStoreCrashed;
  const bool found = suspicion_.Narrow(doubt.slices, doubt.alone, crashed);

  if (found && (!crashed || suspicion_.crashes() >= kStrikes)) {
    // A try that kills or hangs the store costs the other partitions too.
    BeginHold(StoreFault(cause, doubt.error, doubt.slices), now,
              crashed ? kCrashBackoff.After(suspicion_.crashes() - kStrikes + 1) : 4 * doubt.took);
    // The records before it went with the store, and must not wait for it.
    if (lost_data) Read(acked_, now);
  } else if (cause == Cause::kStoreFailed) {
    not_before_ = now + kHalvingBackoff.After(suspicion_.failures());
    // Other searches end in a moment, but each step of this one takes the whole timeout.
    if (!absl::IsDeadlineExceeded(doubt.error) || search_logged_at_ > now - kHoldReminder) return;
    search_logged_at_ = now;
    Note(Notice::Level::kWarning,
         absl::StrCat(Describe(id_, kind_), ": the store is healthy, but a call timed out (",
                      Printable(doubt.error.message()), "); trying smaller batches"));
  }
}

void Partition::Settle(Instant now) {
  if (phase_ == Phase::kHeld && !AwaitsRetry(now)) {
    if (replayable()) {
      Read(acked_, now);
    } else {
      phase_ = Phase::kReading;
    }
  }
  if (phase_ != Phase::kReading) return;
  if (suspicion_.failures() > 0 && read_to_ >= suspicion_.until() && replayable() && !paused_)
    PauseAfterSuspects();
  if (parts_out_ > 0 || doubt_) return;
  if (backlog_.empty() && paused_) {
    Read(acked_, now);
  } else if (backlog_.empty()) {
    if (upcoming_) BeginHold(*std::exchange(upcoming_, std::nullopt), now);
  } else if (AtHeldRecordTooSoon(now)) {
    // A refill has come back to the held record before its time.
    Park();
  }
}

// A search can take long, and what waits behind it would use up the memory of all partitions.
void Partition::PauseAfterSuspects() {
  paused_ = true;
  upcoming_.reset();
  backlog_.DropFrom(suspicion_.until());
  context_.work.orders.push_back({.partition = id_, .source_id = key_.source_id, .epoch = epoch_});
}

Instant Partition::NextWake(Instant now) const {
  if (phase_ == Phase::kHeld) return hold_->retry_at;
  return Draining() && not_before_ > now ? not_before_ : kNever;
}

void Partition::Read(Position from, Instant now) {
  StopReading();
  if (from != acked_) level_at_ = now;
  phase_ = Phase::kReading;
  acked_ = from;
  read_to_ = from.offset;
  context_.work.orders.push_back(
      {.partition = id_, .source_id = key_.source_id, .epoch = epoch_, .from = from});
}

void Partition::StopReading() {
  epoch_ = ++context_.last_epoch;
  if (phase_ == Phase::kReading) {
    context_.work.orders.push_back(
        {.partition = id_, .source_id = key_.source_id, .epoch = epoch_});
  }
  read_to_ = 0;
  heard_ = paused_ = false;
  backlog_.Clear();
  parts_out_ = 0;
  oldest_out_ms_.reset();
  upcoming_.reset();
  doubt_.reset();
}

void Partition::BeginHold(Fault fault, Instant now, Duration least_wait) {
  if (!hold_ || hold_->fault.offset != fault.offset) hold_ = Hold{.since = now};
  const bool news = hold_->attempts == 0 || hold_->fault.cause != fault.cause;
  hold_->fault = std::move(fault);
  ++hold_->attempts;
  const bool retry = replayable() || hold_->fault.from_store();
  hold_->retry_at =
      retry ? now + std::max(least_wait, kHoldBackoff.After(hold_->attempts)) : kNever;
  if (news || now - hold_logged_at_ >= kHoldReminder) {
    Note(Notice::Level::kError,
         absl::StrCat(news ? "held: " : "still held: ", Describe(id_, kind_, hold_->fault)));
    hold_logged_at_ = now;
  }
  Park();
}

// What can be read again is dropped, so that a held partition takes no memory and its retry sees
// what the source has by then.
void Partition::Park() {
  if (replayable()) StopReading();
  phase_ = Phase::kHeld;
  context_.work.probe |= confirmed_ < acked_.offset;
}

void Partition::ReleaseHold() {
  Note(Notice::Level::kInfo, absl::StrCat(Describe(id_, kind_), " is no longer held"));
  hold_.reset();
}

void Partition::Note(Notice::Level level, std::string text) {
  context_.work.notices.push_back({.level = level, .text = std::move(text)});
}

bool Partition::Complete() const {
  if (!target_ || confirmed_ < target_) return false;
  if (!owned()) return checkpoint_in_log_;
  // A fault at the very end may be the source's answer to the checkpoint itself.
  const std::optional<Fault> fault = hold_ ? hold_->fault : upcoming_;
  if (fault) return fault->about_record() && fault->offset >= *target_;
  return heard_;
}

bool Partition::Stuck() const {
  if (!hold_ || phase_ == Phase::kReading || confirmed_ < acked_.offset) return false;
  const bool may_pass =
      hold_->fault.cause == Cause::kStoreFailed || hold_->fault.cause == Cause::kUnreadable;
  return !may_pass || hold_->attempts >= kStrikes || hold_->retry_at == kNever;
}

std::optional<int64_t> Partition::Committable() const {
  if (phase_ != Phase::kReading && phase_ != Phase::kHeld) return std::nullopt;
  return acked_.offset;
}

PartitionStatus Partition::Status(Instant now, int64_t wall_ms) const {
  PartitionStatus status{.id = id_, .kind = kind_, .counts = counts_, .hold = hold_};
  status.position = acked_.offset;
  status.refilling = acked_.offset < acked_before_loss_;
  status.end = end_.value_or(acked_.offset);
  if (heard_ && !hold_) status.end = std::max(status.end, read_to_);
  status.lag = std::max<int64_t>(0, status.end - status.position);
  if (kind_ == SourceKind::kTopic) status.gap = acked_.mark;

  if (!owned()) {
    status.state = PartitionState::kElsewhere;
  } else if (hold_) {
    status.state = PartitionState::kHeld;
  } else if (phase_ == Phase::kAwaitingCheckpoint ||
             (status.lag == 0 && (!heard_ || !end_is_current_))) {
    status.state = PartitionState::kStarting;
  } else {
    status.state = status.lag > 0 ? PartitionState::kCatchingUp : PartitionState::kCaughtUp;
  }

  if (status.lag == 0) return status;
  std::optional<int64_t> oldest_ms = oldest_out_ms_ ? oldest_out_ms_ : backlog_.OldestTimestampMs();
  if (!oldest_ms && hold_) oldest_ms = hold_->fault.timestamp_ms;
  const std::chrono::duration<double> age =
      oldest_ms > 0 && kind_ == SourceKind::kTopic
          ? std::chrono::duration<double>(std::chrono::milliseconds(wall_ms - *oldest_ms))
          : now - level_at_;
  status.lag_seconds = std::max(0.0, age.count());
  return status;
}

}  // namespace graphsink
