#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "core/backlog.h"
#include "core/backoff.h"
#include "core/context.h"
#include "core/doubt.h"
#include "core/holder.h"
#include "core/status.h"
#include "core/suspicion.h"
#include "core/work.h"

namespace graphsink {

// One partition's progress: where to read, what to send next, and what holds it.
class Partition {
 public:
  // A partition that is `ready` from the start does not hold the sidecar's readiness back.
  Partition(PartitionName name, CheckpointKey key, bool ready, PartitionContext& context);
  Partition(const Partition&) = delete;
  Partition& operator=(const Partition&) = delete;

  // Source and group.
  void SetOwned(bool owned);
  void OnSurvey(const SourceState& source, Instant now);
  // What the sidecar that owns it has said, if that holds it.
  void SetHeldElsewhere(std::optional<Progress> progress) { elsewhere_ = std::move(progress); }
  void Accept(Arrival arrival);
  void OnFindings(const Findings& findings) { holder_.OnFindings(findings); }

  // Passes the record from now on. If the partition is held on it, it moves on.
  void Skip(int64_t offset) { holder_.Skip(offset); }

  // Batches. Slices that Take returns end in exactly one of PutBack, Acknowledge and Fail.
  [[nodiscard]] bool CanSend(Instant now) const;
  // Whether what comes next must go in a batch of its own.
  [[nodiscard]] bool suspect() const { return suspicion_.Covers(backlog_.NextOffset()); }
  std::vector<Slice> Take(Room& room, Instant now);
  void PutBack(const Plan::Part& part);
  void Acknowledge(const Plan::Part& part, const Counts& counts, Instant now);
  // Puts the slices back. Unless it was a conflict, nothing is sent until a Status has shown what
  // kind of failure it was.
  void Fail(const Plan::Part& part, absl::Status error, bool alone, Instant now);

  // The store's Status. A probe's answer is judged by what was known when it began.
  void BeginProbe();
  void OnCheckpoint(Position checkpoint, Instant now);
  void OnOutage();
  // The store may have restarted, so a checkpoint that goes back is no surprise.
  void OnDisconnect() { unexplained_rewinds_ = 0; }
  // Instead of OnCheckpoint, while the store holds deltas of an earlier topic with this name.
  void OnRecreated(std::string reason, Instant now);

  // Begins holds and retries that are due. Call it after any change.
  void Settle(Instant now);
  [[nodiscard]] Instant NextWake(Instant now) const;

  // Whether the store has confirmed all that was there at the start.
  [[nodiscard]] bool Complete() const;
  // Whether it is held short of that, and more tries are unlikely to help.
  [[nodiscard]] bool Stuck() const;
  // See SinkStatusResponse.ready in sink.proto.
  [[nodiscard]] bool ready() const { return ready_; }
  [[nodiscard]] PartitionStatus Status(Instant now, int64_t wall_ms) const;

  [[nodiscard]] const CheckpointKey& key() const { return key_; }
  [[nodiscard]] const std::string& source_id() const { return name_.source_id; }
  [[nodiscard]] SourceKind kind() const { return name_.kind; }
  [[nodiscard]] const std::optional<Hold>& hold() const { return holder_.hold(); }
  [[nodiscard]] int64_t read_to() const { return read_to_; }
  [[nodiscard]] Epoch epoch() const { return epoch_; }
  [[nodiscard]] const Backlog& backlog() const { return backlog_; }
  [[nodiscard]] bool owned() const { return phase_ != Phase::kElsewhere; }
  // What the store has, once it has said so and if this sidecar owns the partition.
  [[nodiscard]] std::optional<Progress> Committable() const;
  // Whether the source is known to have more, which is on its way.
  [[nodiscard]] bool ExpectsMore() const { return !upcoming_ && !paused_ && read_to_ < end_; }
  // Whether records that are already read could still be applied.
  [[nodiscard]] bool Draining() const { return phase_ == Phase::kReading && !backlog_.empty(); }

 private:
  enum class Phase : uint8_t { kElsewhere, kAwaitingCheckpoint, kReading, kHeld };

  // How often a thing must happen in a row before it is taken for more than bad luck.
  static constexpr int kStrikes = 3;

  void Read(Position from, Instant now);
  void StopReading();
  void OnPushesTaken(int64_t to, Instant now);
  void OnLoss(int64_t had);
  void Rewind(Position checkpoint, Instant now);
  void Judge(const Doubt& doubt, bool lost_data, Instant now);
  void OnFault(Fault fault, Instant now);
  void BeginHold(Fault fault, Instant now);
  void Retry(Instant now);
  void DropFirstRecord();
  void PauseAfterSuspects();
  void Park();
  void Order(std::optional<Position> from);
  void UpdateReadiness();
  [[nodiscard]] bool HeldElsewhere() const;
  // Whether it is held, and more tries are unlikely to help.
  [[nodiscard]] bool HoldLasts() const;
  [[nodiscard]] bool AtHeldRecordTooSoon(Instant now) const;
  [[nodiscard]] bool replayable() const { return Replayable(kind()); }

  const PartitionName name_;
  const CheckpointKey key_;
  PartitionContext& context_;

  Phase phase_ = Phase::kElsewhere;
  Epoch epoch_ = 0;

  // The store has acknowledged everything before acked_, and last reported confirmed_.
  Position acked_;
  std::optional<int64_t> confirmed_;
  int64_t acked_before_loss_ = 0;
  int64_t acked_at_probe_ = 0;
  Epoch epoch_at_probe_ = 0;
  // Rewinds with no sign in between that the store keeps checkpoints or was restarted.
  int unexplained_rewinds_ = 0;

  int64_t read_to_ = 0;
  // Whether the source has answered in this epoch. Until then the checkpoint may not be in it.
  bool heard_ = false;
  std::optional<int64_t> end_;
  bool end_is_current_ = false;
  // What stands in for heard_ while another sidecar reads the partition.
  bool checkpoint_in_log_ = false;
  // The end when the sidecar started.
  std::optional<int64_t> target_;
  std::optional<int64_t> published_;
  bool ready_;

  Backlog backlog_;
  // Parts taken in this epoch and not yet ended.
  int parts_out_ = 0;
  std::optional<int64_t> oldest_out_ms_;
  Instant waiting_since_;
  int conflicts_ = 0;
  // Whether a Status has failed since the running call began.
  bool outage_during_call_ = false;
  // Becomes a hold once everything before it is applied.
  std::optional<Fault> upcoming_;
  Holder holder_;
  // Those that this epoch's reader knows.
  std::shared_ptr<const Passes> passes_ordered_;
  int64_t dead_letters_until_ = INT64_MAX;
  // Where acked_ was when the hold began. A refill is not there yet.
  int64_t held_at_ = 0;
  std::optional<Progress> elsewhere_;
  std::optional<Instant> search_logged_at_;
  std::optional<Doubt> doubt_;
  Suspicion suspicion_;
  // Reading has stopped at the end of the suspects.
  bool paused_ = false;
  Instant not_before_;
  // For pushes: where reading will be once all who were last answered have sent again.
  std::optional<int64_t> returning_to_;

  Counts counts_;
  // The last time that it made progress or was at its end.
  Instant level_at_;
};

}  // namespace graphsink
