#include "core/coordinator.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "delta/printable.h"

namespace graphsink {
namespace {

using namespace std::chrono_literals;

constexpr Backoff kProbeBackoff{.first = 5ms, .longest = 1s};
// A store that starts beside the sidecar needs a moment, which is not worth a line in the log.
constexpr Duration kStoreStartGrace = 2s;

BatchLimits LimitsFor(const SinkSettings& settings, const StoreReport& report) {
  BatchLimits limits = graphsink::LimitsFor(report);
  limits.bytes = settings.batch_bytes.value_or(limits.bytes);
  limits.rows = settings.batch_rows.value_or(limits.rows);
  limits.max_wait = settings.max_wait;
  limits.mix_partitions = settings.parallel;
  if (!settings.parallel) limits.calls = 1;
  return limits;
}

}  // namespace

Coordinator::Coordinator(SinkSettings settings)
    : settings_(std::move(settings)), scheduler_(partitions_, settings_.seed) {}

void Coordinator::OnSurvey(const std::vector<SourceState>& sources, Instant now) {
  for (const SourceState& state : sources) {
    Source& source = sources_[state.name];
    SetProblem(source.problem, state.problem, absl::StrCat(Quoted(state.name), " can be read now"),
               now);
    if (!state.problem.empty()) continue;
    for (const std::string& warning : state.warnings) {
      if (std::ranges::count(source.state.warnings, warning) > 0) continue;
      context_.work.notices.push_back({.level = Notice::Level::kWarning, .text = warning});
    }
    source.state = state;
    UpdatePartitions(state, now);
  }
  UpdateOwnership();
  Tick(now);
}

void Coordinator::UpdatePartitions(const SourceState& source, Instant now) {
  for (auto entry = partitions_.begin(); entry != partitions_.end();) {
    if (entry->first.source == source.name && entry->second.key().source_id != source.id) {
      entry->second.SetOwned(false);
      entry = partitions_.erase(entry);
    } else {
      ++entry;
    }
  }
  for (int32_t number = 0; number < std::ssize(source.ends); ++number) {
    const PartitionId id{.source = source.name, .number = number};
    const CheckpointKey key{.sink_name = settings_.name,
                            .sink_version = settings_.version,
                            .source_id = source.id,
                            .partition = number};
    Partition& partition =
        partitions_.try_emplace(id, id, source.kind, key, context_).first->second;
    partition.SetEnd(source.ends[number], source.open_ended, now);
  }
}

void Coordinator::OnAssignment(std::set<PartitionId> granted, Instant now) {
  granted_ = std::move(granted);
  UpdateOwnership();
  Tick(now);
}

void Coordinator::UpdateOwnership() {
  for (auto& [id, partition] : partitions_) {
    const bool split = shared_.value_or(false) && partition.kind() == SourceKind::kTopic;
    partition.SetOwned(!split || granted_.contains(id));
  }
}

void Coordinator::OnArrival(Arrival arrival, Instant now) {
  const auto entry = partitions_.find(arrival.partition);
  if (closed_ || entry == partitions_.end()) return;
  entry->second.Accept(std::move(arrival));
  entry->second.Settle(now);
}

void Coordinator::BeginProbe() {
  ++context_.probes;
  for (Partition& partition : partitions_ | std::views::values) partition.BeginProbe();
}

void Coordinator::EndProbe(absl::StatusOr<StoreReport> report, Instant now) {
  const std::string problem = ProblemOf(report);
  if (report.ok()) report_ = *std::move(report);
  serving_ = problem.empty();
  if (serving_) {
    failed_probes_ = 0;
    ApplyReport(*report_, now);
  } else {
    if (failed_probes_++ == 0) first_failed_probe_ = now;
    for (Partition& partition : partitions_ | std::views::values) partition.OnOutage();
  }
  if (serving_ || report_ || now - first_failed_probe_ >= kStoreStartGrace) {
    SetProblem(store_problem_, problem, "the store is available", now);
  }
  rate_.Sample(records_handled_, now);
  Tick(now);
}

std::string Coordinator::ProblemOf(const absl::StatusOr<StoreReport>& report) const {
  if (!report.ok()) return Printable(report.status().message());
  if (!report->serving) {
    return absl::StrCat("the store's Status does not say HEALTH_SERVING",
                        report->detail.empty() ? "" : ": ", Printable(report->detail));
  }
  if (report->shared != shared_.value_or(report->shared)) {
    return "the store has changed between private and shared; restart the sidecar";
  }
  return "";
}

void Coordinator::ApplyReport(const StoreReport& report, Instant now) {
  if (std::exchange(disconnects_, report.disconnects) != report.disconnects) OnDisconnect();
  shared_ = report.shared;
  UpdateOwnership();
  limits_ = LimitsFor(settings_, report);
  if (closed_) limits_.max_wait = {};
  scheduler_.SetLimits(limits_);

  std::map<CheckpointKey, Position> positions;
  std::set<std::string> recreated;
  for (const Checkpoint& checkpoint : report.checkpoints) {
    const CheckpointKey& key = checkpoint.key;
    if (key.sink_name != settings_.name || key.sink_version != settings_.version) continue;
    if (checkpoint.position.offset <= 0) continue;
    positions[key] = checkpoint.position;
    const auto source = sources_.find(checkpoint.source_name);
    if (source != sources_.end() && source->second.state.kind == SourceKind::kTopic &&
        source->second.state.id != key.source_id) {
      recreated.insert(checkpoint.source_name);
    }
  }
  for (auto& [id, partition] : partitions_) {
    if (!recreated.contains(id.source)) {
      partition.OnCheckpoint(positions[partition.key()], now);
      continue;
    }
    partition.OnRecreated(
        "the topic was deleted and re-created, and the store holds deltas of the old one; " +
            HowToRebuild(settings_.version),
        now);
  }
}

void Coordinator::OnDisconnect() {
  for (Partition& partition : partitions_ | std::views::values) {
    partition.OnDisconnect();
    // A shared store keeps its data in a database.
    if (partition.kind() != SourceKind::kStream || shared_ != false) continue;
    if (partition.Committable() > 0 && !std::exchange(stream_at_risk_, true)) {
      context_.work.notices.push_back(
          {.level = Notice::Level::kWarning, .text = std::string(kStreamAtRisk)});
    }
  }
}

Duration Coordinator::ProbeInterval() const {
  if (serving_) return kProbeBackoff.longest;
  // Four tries at each step, so that a store which is starting is found soon after it listens.
  return kProbeBackoff.After(1 + failed_probes_ / 4);
}

void Coordinator::SetProblem(Problem& problem, std::string text, std::string over, Instant now) {
  // A problem that keeps changing its words must not flood the log.
  constexpr int kMostLines = 3;
  if (text == problem.text) return;
  if (problem.text.empty()) problem = {.since = now};
  problem.text = std::move(text);
  if (problem.text.empty()) {
    context_.work.notices.push_back({.level = Notice::Level::kInfo, .text = std::move(over)});
  } else if (problem.changes++ < kMostLines) {
    context_.work.notices.push_back(
        {.level = Notice::Level::kError, .text = absl::StrCat("waiting: ", problem.text)});
  }
}

std::shared_ptr<const Plan> Coordinator::NextPlan(Instant now) {
  return serving_ ? scheduler_.NextPlan(now) : nullptr;
}

void Coordinator::FinishCall(const Plan& plan, const absl::Status& result,
                             std::span<const Counts> counts, Instant now) {
  if (result.ok()) {
    last_progress_ = now;
    for (const Plan::Part& part : plan.parts) {
      for (const Slice& slice : part.slices) records_handled_ += std::ssize(slice.records());
    }
  }
  scheduler_.Finish(plan, result, counts, now);
  Tick(now);
}

void Coordinator::Tick(Instant now) {
  for (Partition& partition : partitions_ | std::views::values) partition.Settle(now);
  scheduler_.Settle(serving_);
}

Instant Coordinator::NextWake(Instant now) const {
  Instant wake = scheduler_.NextWake(now);
  for (const Partition& partition : partitions_ | std::views::values) {
    wake = std::min(wake, partition.NextWake(now));
  }
  return wake;
}

void Coordinator::Close() {
  closed_ = true;
  limits_.max_wait = {};
  scheduler_.SetLimits(limits_);
}

bool Coordinator::Drained() const {
  return !serving_ || (scheduler_.idle() && std::ranges::none_of(partitions_ | std::views::values,
                                                                 &Partition::Draining));
}

Coordinator::Outcome Coordinator::outcome() const {
  const auto known = [](const Source& source) { return !source.state.id.empty(); };
  if (!serving_ || sources_.empty() || !std::ranges::all_of(sources_ | std::views::values, known)) {
    return Outcome::kUnfinished;
  }
  Outcome outcome = Outcome::kApplied;
  for (const Partition& partition : partitions_ | std::views::values) {
    if (partition.Complete()) continue;
    if (!partition.Stuck()) return Outcome::kUnfinished;
    outcome = Outcome::kStuck;
  }
  return outcome;
}

std::map<PartitionId, int64_t> Coordinator::Committable() const {
  std::map<PartitionId, int64_t> offsets;
  for (const auto& [id, partition] : partitions_) {
    if (const auto offset = partition.Committable()) offsets[id] = *offset;
  }
  return offsets;
}

SinkStatus Coordinator::Status(Instant now, int64_t wall_ms) const {
  SinkStatus status;
  status.rate = rate_.PerSecond(records_handled_, now);
  status.store = {.problem = store_problem_,
                  .report = report_,
                  .calls = scheduler_.calls(),
                  .retries = scheduler_.retries(),
                  .rewinds = context_.rewinds};
  for (const auto& [name, source] : sources_) {
    status.sources.push_back({.name = name, .id = source.state.id, .problem = source.problem});
    std::ranges::copy(source.state.warnings, std::back_inserter(status.warnings));
  }
  for (const Partition& partition : partitions_ | std::views::values) {
    const PartitionStatus& added = status.partitions.emplace_back(partition.Status(now, wall_ms));
    status.lag += added.lag;
    status.lag_seconds = std::max(status.lag_seconds, added.lag_seconds);
    status.counts += added.counts;
    if (added.gap == 0) continue;
    status.warnings.push_back(absl::StrCat(
        Describe(added.id, added.kind), ": --accept-gap crossed ", added.gap,
        " offsets that were removed before the store had them, so the graph may be incomplete"));
  }
  status.stream_at_risk = stream_at_risk_;
  if (stream_at_risk_) status.warnings.emplace_back(kStreamAtRisk);
  status.state = StateOf(status);
  return status;
}

SinkState Coordinator::StateOf(const SinkStatus& status) const {
  const auto any = [&](PartitionState state) {
    return std::ranges::count(status.partitions, state, &PartitionStatus::state) > 0;
  };
  if (closed_) return SinkState::kStopping;
  if (!store_problem_.text.empty()) return SinkState::kWaitingForStore;
  for (const SourceStatus& source : status.sources) {
    if (!source.problem.text.empty()) return SinkState::kWaitingForSource;
  }
  if (!serving_ || sources_.empty()) return SinkState::kStarting;
  if (any(PartitionState::kHeld)) return SinkState::kHeld;
  if (status.lag > 0) return SinkState::kCatchingUp;
  return any(PartitionState::kStarting) ? SinkState::kStarting : SinkState::kCaughtUp;
}

}  // namespace graphsink
