#include "pipeline/wait.h"

#include <algorithm>
#include <map>
#include <optional>

#include "absl/strings/str_cat.h"

namespace graphsink {
namespace {

using namespace std::chrono_literals;
using Positions = std::map<PartitionId, int64_t>;

// Other sidecars' progress shows only in the store's Status, so a waiter asks this often.
constexpr Duration kPollInterval = 50ms;

// What is still missing, or nothing once the wait is over.
using Check = std::function<absl::StatusOr<std::optional<std::string>>(const SinkStatus&)>;

// The check first sees what the source and the store say after the call.
absl::Status WaitUntil(Pipeline& pipeline, const Patience& patience, const Check& check) {
  const Pipeline::Answered answered = pipeline.Refresh(patience.deadline);
  std::string missing =
      answered.store ? "the source has not answered" : "the store has not answered";
  for (Instant ask_at = Clock::now() + kPollInterval;;) {
    const SinkStatus status = pipeline.Status();
    if (answered.source && answered.store) {
      const absl::StatusOr<std::optional<std::string>> checked = check(status);
      if (!checked.ok() || !*checked) return checked.status();
      missing = **checked;
    }
    if (status.state == SinkState::kStopping) {
      return absl::UnavailableError("the sidecar is stopping");
    }
    if (Clock::now() >= patience.deadline || patience.cancelled()) {
      return absl::DeadlineExceededError(absl::StrCat("timed out: ", missing));
    }
    pipeline.AwaitCall(status.store.calls, std::min(ask_at, patience.deadline));
    if (Clock::now() < ask_at) continue;
    pipeline.Poke();
    ask_at = Clock::now() + kPollInterval;
  }
}

std::optional<std::string> Behind(const SinkStatus& status, const Positions& goals) {
  // What a store acknowledged before it went down may have gone with it.
  if (!status.store.problem.text.empty() || !status.store.report) return Obstacle(status);
  for (const auto& [id, goal] : goals) {
    const auto partition =
        std::ranges::lower_bound(status.partitions, id, {}, &PartitionStatus::id);
    if (partition == status.partitions.end() || partition->id != id) return Obstacle(status);
    const bool replaced = partition->hold && partition->hold->fault.cause == Cause::kSourceReplaced;
    if (partition->position >= goal && !replaced) continue;
    if (partition->hold) return "held: " + Describe(id, partition->kind, partition->hold->fault);
    if (status.state != SinkState::kCatchingUp && status.state != SinkState::kCaughtUp &&
        status.state != SinkState::kHeld) {
      return Obstacle(status);
    }
    return absl::StrCat(Describe(id, partition->kind), " is applied up to offset ",
                        partition->position, ", of ", goal);
  }
  return std::nullopt;
}

bool SourcesAnswer(const SinkStatus& status) {
  return std::ranges::all_of(
      status.sources, [](const SourceStatus& source) { return source.problem.text.empty(); });
}

std::optional<Positions> Published(const SinkStatus& status) {
  if (!SourcesAnswer(status)) return std::nullopt;
  Positions ends;
  for (const PartitionStatus& partition : status.partitions) {
    if (!partition.published) return std::nullopt;
    ends[partition.id] = std::max(*partition.published, partition.end);
  }
  return ends;
}

}  // namespace

absl::Status Resolve(const SinkStatus& status, PartitionId& partition) {
  std::vector<std::string> names;
  for (const SourceStatus& source : status.sources) {
    if (source.name != kPushSource) names.push_back(source.name);
  }
  if (partition.source.empty()) {
    if (names.size() != 1) return absl::InvalidArgumentError("name the topic");
    partition.source = names.front();
  }
  if (!std::ranges::contains(names, partition.source)) {
    return absl::NotFoundError(
        absl::StrCat("the sidecar does not read ", Quoted(partition.source)));
  }
  if (SourcesAnswer(status) &&
      !std::ranges::contains(status.partitions, partition, &PartitionStatus::id)) {
    return absl::NotFoundError(
        absl::StrCat(Quoted(partition.source), " has no partition ", partition.number));
  }
  return absl::OkStatus();
}

absl::Status WaitForEverything(Pipeline& pipeline, const Patience& patience) {
  std::optional<Positions> ends;
  return WaitUntil(pipeline, patience, [&](const SinkStatus& status) {
    if (!ends) ends = Published(status);
    if (ends) return Behind(status, *ends);
    return std::optional(SourcesAnswer(status) ? "a partition's leader does not answer"
                                               : Obstacle(status));
  });
}

absl::Status WaitForRecord(Pipeline& pipeline, PartitionId partition, int64_t offset,
                           const Patience& patience) {
  if (offset < 0 || offset == INT64_MAX) {
    return absl::InvalidArgumentError(absl::StrCat(offset, " is not an offset"));
  }
  return WaitUntil(pipeline, patience,
                   [&](const SinkStatus& status) -> absl::StatusOr<std::optional<std::string>> {
                     if (absl::Status known = Resolve(status, partition); !known.ok()) return known;
                     return Behind(status, {{partition, offset + 1}});
                   });
}

absl::Status WaitForVersion(Pipeline& pipeline, GraphReader& reader, GetQuery query,
                            int64_t version, const Patience& patience) {
  return WaitUntil(pipeline, patience,
                   [&](const SinkStatus& status) -> absl::StatusOr<std::optional<std::string>> {
                     // The last look, at the deadline, still gets a moment.
                     query.timeout = std::max<Duration>(patience.deadline - Clock::now(), 1s);
                     const absl::StatusOr<Elements> found = reader.Get(query);
                     if (absl::IsUnimplemented(found.status())) {
                       return absl::FailedPreconditionError(found.status().message());
                     }
                     if (!found.ok()) return std::string(found.status().message());
                     int64_t highest = kPlaceholderVersion;
                     for (const Delta& element : found->items())
                       highest = std::max(highest, element.version);
                     if (highest >= version) return std::nullopt;
                     return absl::StrCat(highest < 0 ? "the element is not there"
                                                     : absl::StrCat("it is at version ", highest),
                                         "; ", Obstacle(status));
                   });
}

}  // namespace graphsink
