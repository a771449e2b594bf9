// What the core says of itself. coordinator.cc has what it does.

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "core/coordinator.h"

namespace graphsink {

bool Coordinator::KnowsSources() const {
  const auto known = [](const Source& source) { return !source.state.id.empty(); };
  return surveyed_ && std::ranges::all_of(sources_ | std::views::values, known);
}

bool Coordinator::Connected() const {
  return serving_ && !closed_ && fatal_.empty() && KnowsSources();
}

bool Coordinator::Ready() const {
  return Connected() && std::ranges::all_of(partitions_ | std::views::values, &Partition::ready);
}

Coordinator::Outcome Coordinator::outcome() const {
  if (!serving_ || !KnowsSources()) return Outcome::kUnfinished;
  Outcome outcome = Outcome::kApplied;
  for (const Partition& partition : partitions_ | std::views::values) {
    if (partition.Complete()) continue;
    if (!partition.Stuck()) return Outcome::kUnfinished;
    outcome = Outcome::kStuck;
  }
  return outcome;
}

std::map<PartitionId, Progress> Coordinator::Committable() const {
  std::map<PartitionId, Progress> all;
  for (const auto& [id, partition] : partitions_) {
    if (partition.kind() == SourceKind::kPush) continue;
    if (auto progress = partition.Committable()) all[id] = *std::move(progress);
  }
  return all;
}

SinkStatus Coordinator::Status(Instant now, int64_t wall_ms) const {
  SinkStatus status{
      .ready = Ready(), .consumer_problem = consumer_problem_, .holds = context_.holds};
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
  if (pushes_at_risk_) status.warnings.emplace_back(kPushesAtRisk);
  status.state = StateOf(status);
  return status;
}

SinkState Coordinator::StateOf(const SinkStatus& status) const {
  if (closed_) return SinkState::kStopping;
  if (paused_) return SinkState::kPaused;
  if (!store_problem_.text.empty()) return SinkState::kWaitingForStore;
  for (const SourceStatus& source : status.sources) {
    if (!source.problem.text.empty()) return SinkState::kWaitingForSource;
  }
  if (!consumer_problem_.text.empty()) return SinkState::kWaitingForConsumer;
  if (!serving_ || !surveyed_) return SinkState::kStarting;
  const auto held = [](const PartitionStatus& partition) { return partition.hold.has_value(); };
  if (std::ranges::any_of(status.partitions, held)) return SinkState::kHeld;
  if (status.lag > 0) return SinkState::kCatchingUp;
  const bool starting =
      std::ranges::contains(status.partitions, PartitionState::kStarting, &PartitionStatus::state);
  return starting ? SinkState::kStarting : SinkState::kCaughtUp;
}

}  // namespace graphsink
