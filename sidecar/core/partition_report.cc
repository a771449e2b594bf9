// What a partition says of itself. partition.cc has what it does.

#include <algorithm>

#include "core/partition.h"
#include "core/topic_mark.h"

namespace graphsink {

bool Partition::Complete() const {
  if (!target_ || confirmed_ < target_) return false;
  if (!owned()) return checkpoint_in_log_;
  // A fault at the very end may be the source's answer to the checkpoint itself.
  const std::optional<Fault> fault = hold() ? hold()->fault : upcoming_;
  if (fault) return fault->about_record() && fault->offset >= *target_;
  return heard_;
}

bool Partition::Stuck() const {
  if (!owned()) return HeldElsewhere();
  return HoldLasts() && phase_ != Phase::kReading && confirmed_ >= acked_.offset;
}

bool Partition::HoldLasts() const {
  if (!holder_.Stands()) return false;
  const bool may_pass = holder_.Is(Cause::kStoreFailed) || holder_.Is(Cause::kUnreadable) ||
                        holder_.Is(Cause::kConsumerFailed);
  return !may_pass || hold()->attempts >= kStrikes || hold()->retry_at == kNever;
}

bool Partition::HeldElsewhere() const {
  return !owned() && elsewhere_ && elsewhere_->position == confirmed_;
}

void Partition::UpdateReadiness() {
  if (ready_) return;
  const bool blamed = Stuck() && (owned() ? hold()->fault : *elsewhere_->held).blamed();
  // An open stream has no end to reach.
  const bool complete = Complete() || !Replayable(kind());
  ready_ = blamed || (complete && confirmed_ >= acked_before_loss_);
}

std::optional<Progress> Partition::Committable() const {
  if (!owned() || (phase_ == Phase::kAwaitingCheckpoint && !hold())) return std::nullopt;
  Progress progress{.position = acked_.offset};
  if (HoldLasts() && acked_.offset >= held_at_) progress.held = hold()->fault;
  return progress;
}

PartitionStatus Partition::Status(Instant now, int64_t wall_ms) const {
  PartitionStatus status{.id = name_.id, .kind = kind(), .counts = counts_, .hold = hold()};
  if (HeldElsewhere()) status.hold = {.fault = *elsewhere_->held, .since = level_at_};
  status.position = acked_.offset;
  status.refilling = acked_.offset < acked_before_loss_;
  status.end = end_.value_or(acked_.offset);
  if (heard_ && !hold()) status.end = std::max(status.end, read_to_);
  status.lag = std::max<int64_t>(0, status.end - status.position);
  status.published = published_;
  if (kind() == SourceKind::kTopic) status.gap = TopicMark::Of(acked_).gap;

  if (!owned()) {
    status.state = PartitionState::kElsewhere;
  } else if (hold()) {
    status.state = PartitionState::kHeld;
  } else if (phase_ == Phase::kAwaitingCheckpoint ||
             (status.lag == 0 && (!heard_ || !end_is_current_))) {
    status.state = PartitionState::kStarting;
  } else {
    status.state = status.lag > 0 ? PartitionState::kCatchingUp : PartitionState::kCaughtUp;
  }

  if (status.lag == 0) return status;
  std::optional<int64_t> oldest_ms = oldest_out_ms_ ? oldest_out_ms_ : backlog_.OldestTimestampMs();
  if (!oldest_ms && hold()) oldest_ms = hold()->fault.timestamp_ms;
  const std::chrono::duration<double> age =
      oldest_ms > 0 && kind() == SourceKind::kTopic
          ? std::chrono::duration<double>(std::chrono::milliseconds(wall_ms - *oldest_ms))
          : now - level_at_;
  status.lag_seconds = std::max(0.0, age.count());
  return status;
}

}  // namespace graphsink
