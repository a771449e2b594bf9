#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/rate_meter.h"
#include "core/record_name.h"
#include "core/scheduler.h"

namespace graphsink {

struct SinkSettings {
  std::string name = "graphsink";
  int32_t version = 1;
  // If false, the store gets one call at a time, each from one partition.
  bool parallel = true;
  // These override what the store prefers.
  std::optional<size_t> batch_bytes;
  std::optional<size_t> batch_rows;
  Duration max_wait{};
  // Records that are passed wherever they are met.
  std::vector<RecordName> skips;
  // How many records of a partition may go to the dead-letter topic in a row. 0 if there is none.
  int dead_letter_limit = 0;
  // Whether it takes pushes.
  bool push = false;
  // For the jitter of retries.
  uint64_t seed = 0;
};

// The core: it decides what to read, batch, retry, hold and commit. It has no threads, sockets or
// clock. A caller reports events one at a time, and after each does what TakeWork returns.
class Coordinator {
 public:
  enum class Outcome : uint8_t { kUnfinished, kApplied, kStuck };

  explicit Coordinator(SinkSettings settings);

  // From the source.
  void OnSurvey(const std::vector<SourceState>& sources, Instant now);
  // The partitions that the group of a shared store now gives to this sidecar.
  void OnAssignment(std::set<PartitionId> granted, Instant now);
  void OnArrival(Arrival arrival, Instant now);
  void OnFindings(const Findings& findings, Instant now);
  // Why the consumer cannot be called. Empty if it can.
  void OnConsumerProblem(std::string problem, Instant now);

  // A push is one record at next_push(). Work says what became of it.
  [[nodiscard]] int64_t next_push() const { return partitions_.at(Pushes()).read_to(); }
  void OnPush(std::shared_ptr<const Chunk> chunk, Instant now);

  // From an operator. See Sink in sink.proto. The hold that is returned has been skipped.
  absl::StatusOr<std::pair<RecordName, Hold>> Skip(const PartitionId& id, int64_t offset,
                                                   Instant now);
  void SetPaused(bool paused, Instant now);
  [[nodiscard]] bool paused() const { return paused_; }
  [[nodiscard]] int64_t calls() const { return scheduler_.calls(); }
  // Whether no call is under way.
  [[nodiscard]] bool idle() const { return scheduler_.idle(); }

  // Around each call of the store's Status. They never overlap.
  void BeginProbe();
  void EndProbe(absl::StatusOr<StoreReport> report, Instant now);
  // How long to wait before the next one.
  [[nodiscard]] Duration ProbeInterval() const;

  // Around each call of ApplyDelta. See Scheduler.
  std::shared_ptr<const Plan> NextPlan(Instant now);
  [[nodiscard]] Scheduler::Turn TurnOf(const Plan& plan) const { return scheduler_.TurnOf(plan); }
  void FinishCall(const Plan& plan, const absl::Status& result, std::span<const Counts> counts,
                  Instant now);

  // Call Tick, and then NextPlan, no later than NextWake.
  void Tick(Instant now);
  [[nodiscard]] Instant NextWake(Instant now) const;

  // Takes no more records. Those already read are still sent, until Drained.
  void Close();
  [[nodiscard]] bool closed() const { return closed_; }
  [[nodiscard]] bool Drained() const;

  Work TakeWork() { return std::exchange(context_.work, {}); }

  // Whether all that was there at the start is in the store, or cannot get there.
  [[nodiscard]] Outcome outcome() const;
  [[nodiscard]] std::map<PartitionId, Progress> Committable() const;
  [[nodiscard]] bool Connected() const;
  [[nodiscard]] bool Ready() const;
  // Why the sidecar must stop, and what to do. Empty if it need not.
  [[nodiscard]] const std::string& fatal() const { return fatal_; }
  [[nodiscard]] SinkStatus Status(Instant now, int64_t wall_ms) const;
  // Absent until the store has said.
  [[nodiscard]] std::optional<bool> store_shared() const { return shared_; }
  [[nodiscard]] const BatchLimits& limits() const { return limits_; }
  // When a batch was last acknowledged.
  [[nodiscard]] Instant last_progress() const { return last_progress_; }

 private:
  static PartitionId Pushes() { return {.source = std::string(kPushSource)}; }

  struct Source {
    SourceState state;
    Problem problem;
  };

  void UpdatePartitions(const SourceState& source, Instant now);
  void UpdateOwnership();
  void OnDisconnect();
  void ApplyReport(const StoreReport& report, Instant now);
  // Logs the change, if it is one. `over` is the line for when the problem has gone.
  void SetProblem(Problem& problem, std::string text, std::string over, Instant now);
  [[nodiscard]] std::string ProblemOf(const absl::StatusOr<StoreReport>& report) const;
  [[nodiscard]] bool KnowsSources() const;
  [[nodiscard]] bool MaySend() const { return serving_ && !paused_ && fatal_.empty(); }
  [[nodiscard]] SinkState StateOf(const SinkStatus& status) const;

  const SinkSettings settings_;
  PartitionContext context_;
  Partitions partitions_;
  Scheduler scheduler_;
  BatchLimits limits_;

  std::map<std::string, Source> sources_;
  bool surveyed_ = false;
  // Absent until this sidecar has joined the group.
  std::optional<std::set<PartitionId>> granted_;
  Problem consumer_problem_;

  std::optional<StoreReport> report_;
  std::optional<bool> shared_;
  bool serving_ = false;
  int failed_probes_ = 0;
  int64_t disconnects_ = 0;
  Instant first_failed_probe_;
  Problem store_problem_;
  // Whether the store has gone down with deltas that cannot be read again.
  bool stream_at_risk_ = false;
  bool pushes_at_risk_ = false;
  std::string fatal_;

  bool paused_ = false;
  bool closed_ = false;
  int64_t records_handled_ = 0;
  RateMeter rate_;
  Instant last_progress_;
};

}  // namespace graphsink
