#include "core/coordinator.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "core/saved_progress.h"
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
    : settings_(std::move(settings)), scheduler_(partitions_, settings_.seed) {
  context_.dead_letter_limit = settings_.dead_letter_limit;
  if (!settings_.push) return;
  const std::string name(kPushSource);
  SourceState& pushes = sources_[name].state;
  pushes = {.name = name, .kind = SourceKind::kPush, .id = name, .ends = {0}, .open_ended = true};
  UpdatePartitions(pushes, {});
  UpdateOwnership();
}

void Coordinator::OnSurvey(const std::vector<SourceState>& sources, Instant now) {
  surveyed_ = true;
  for (const SourceState& state : sources) {
    Source& source = sources_[state.name];
    SetProblem(source.problem, state.problem, absl::StrCat(Quoted(state.name), " can be read now"),
               now);
    if (!state.problem.empty()) continue;
    for (const std::string& warning : state.warnings) {
      if (std::ranges::contains(source.state.warnings, warning)) continue;
      context_.Note(Notice::Level::kWarning, warning);
    }
    source.state = state;
    UpdatePartitions(state, now);
  }
  UpdateOwnership();
  Tick(now);
}

void Coordinator::UpdatePartitions(const SourceState& source, Instant now) {
  for (auto entry = partitions_.begin(); entry != partitions_.end();) {
    if (entry->first.source == source.name && entry->second.source_id() != source.id) {
      entry->second.SetOwned(false);
      entry = partitions_.erase(entry);
    } else {
      ++entry;
    }
  }
  // Partitions that are added to a topic later were not there at the start.
  const bool ready = partitions_.contains({.source = source.name}) && Ready();
  for (int32_t number = 0; number < std::ssize(source.ends); ++number) {
    const PartitionId id{.source = source.name, .number = number};
    const CheckpointKey key{.sink_name = settings_.name,
                            .sink_version = settings_.version,
                            .source_id = CheckpointSourceId(source),
                            .partition = number};
    const auto [entry, added] = partitions_.try_emplace(
        id, PartitionName{.id = id, .kind = source.kind, .source_id = source.id}, key, ready,
        context_);
    Partition& partition = entry->second;
    partition.OnSurvey(source, now);
    // Until this sidecar has joined the group, a hold there may be the word of one that is gone.
    const auto held = source.held.find(number);
    partition.SetHeldElsewhere(granted_ && held != source.held.end() ? std::optional(held->second)
                                                                     : std::nullopt);
    if (!added) continue;
    for (const RecordName& skip : settings_.skips) {
      if (skip.partition == id && skip.Fits(source.id)) partition.Skip(skip.offset);
    }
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
    partition.SetOwned(!split || (granted_ && granted_->contains(id)));
  }
}

void Coordinator::OnArrival(Arrival arrival, Instant now) {
  const auto entry = partitions_.find(arrival.partition);
  if (closed_ || entry == partitions_.end()) return;
  entry->second.Accept(std::move(arrival));
  entry->second.Settle(now);
}

void Coordinator::OnFindings(const Findings& findings, Instant now) {
  const auto entry = partitions_.find(findings.partition);
  if (closed_ || entry == partitions_.end()) return;
  entry->second.OnFindings(findings);
  entry->second.Settle(now);
}

void Coordinator::OnConsumerProblem(std::string problem, Instant now) {
  SetProblem(consumer_problem_, std::move(problem), "the consumer is available", now);
}

void Coordinator::OnPush(std::shared_ptr<const Chunk> chunk, Instant now) {
  OnArrival(
      {.partition = Pushes(), .epoch = partitions_.at(Pushes()).epoch(), .chunk = std::move(chunk)},
      now);
}

absl::StatusOr<std::pair<RecordName, Hold>> Coordinator::Skip(const PartitionId& id, int64_t offset,
                                                              Instant now) {
  const auto entry = partitions_.find(id);
  if (entry == partitions_.end()) return absl::NotFoundError("the sidecar does not read it");
  Partition& partition = entry->second;
  const std::optional<Hold> hold = partition.hold();
  std::string why_not;
  if (!partition.owned()) {
    why_not = "is read by another sidecar; ask that one";
  } else if (!hold) {
    why_not = "is not held";
  } else if (hold->fault.offset != offset) {
    why_not = absl::StrCat("is held at offset ", hold->fault.offset, ", not ", offset);
  } else if (!hold->fault.about_record() || hold->retry_at == kNever) {
    why_not = absl::StrCat("cannot be read on from there: ", hold->fault.reason);
  }
  if (!why_not.empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat(Describe(id, partition.kind()), " ", why_not));
  }
  partition.Skip(offset);
  Tick(now);
  const bool topic = partition.kind() == SourceKind::kTopic;
  return std::pair(
      RecordName{.partition = id, .offset = offset, .topic_id = topic ? partition.source_id() : ""},
      *hold);
}

void Coordinator::SetPaused(bool paused, Instant now) {
  if (std::exchange(paused_, paused) == paused) return;
  context_.Note(Notice::Level::kWarning, paused ? "paused" : "resumed");
  Tick(now);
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

  std::vector<const SourceState*> known;
  for (const Source& source : sources_ | std::views::values) {
    if (!source.state.id.empty()) known.push_back(&source.state);
  }
  SavedProgress saved = SavedProgress::From(report, settings_.name, settings_.version, known);
  if (saved.rules_changed) {
    fatal_ = absl::StrCat(
        "the store was filled from ", Quoted(*saved.rules_changed),
        " by other mapping rules, and reading it again would tie on version and change nothing; "
        "put the old rules back, or rebuild: stop every sidecar, empty the store (or delete and "
        "re-create the topic that is published to), and start again; an unrelated load needs a "
        "--name of its own");
    return;
  }
  for (auto& [id, partition] : partitions_) {
    if (!saved.recreated.contains(id.source)) {
      partition.OnCheckpoint(saved.positions[partition.key()], now);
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
    if (Replayable(partition.kind()) || shared_ != false) continue;
    const bool push = partition.kind() == SourceKind::kPush;
    if (partition.Committable().value_or(Progress()).position > 0 &&
        !std::exchange(push ? pushes_at_risk_ : stream_at_risk_, true)) {
      context_.Note(Notice::Level::kWarning, std::string(push ? kPushesAtRisk : kStreamAtRisk));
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
    context_.Note(Notice::Level::kInfo, std::move(over));
  } else if (problem.changes++ < kMostLines) {
    context_.Note(Notice::Level::kError, absl::StrCat("waiting: ", problem.text));
  }
}

std::shared_ptr<const Plan> Coordinator::NextPlan(Instant now) {
  return MaySend() ? scheduler_.NextPlan(now) : nullptr;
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
  scheduler_.Settle(MaySend());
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
  return !MaySend() || (scheduler_.idle() && std::ranges::none_of(partitions_ | std::views::values,
                                                                  &Partition::Draining));
}

}  // namespace graphsink
