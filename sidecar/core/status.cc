#include "core/status.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "delta/printable.h"

namespace graphsink {

std::string Describe(const PartitionId& partition, SourceKind kind) {
  if (kind != SourceKind::kTopic) return Printable(partition.source);
  return absl::StrCat("topic ", Quoted(partition.source), " partition ", partition.number);
}

std::string Describe(const PartitionId& partition, SourceKind kind, const Fault& fault) {
  std::string text = Describe(partition, kind);
  if (kind == SourceKind::kTopic) {
    absl::StrAppend(&text, " offset ", fault.offset);
  } else if (fault.about_record()) {
    absl::StrAppend(&text, " line ", fault.offset + 1);
  }
  if (!fault.key.empty()) absl::StrAppend(&text, ", key '", fault.key, "'");
  return absl::StrCat(text, ": ", fault.reason);
}

std::string_view NameOf(Refusal::Action action) {
  constexpr std::array<std::string_view, 5> kNames = {"held", "skipped", "superseded",
                                                      "dead-lettered", "returned"};
  return static_cast<size_t>(action) < kNames.size() ? kNames[static_cast<size_t>(action)]
                                                     : "refused";
}

std::string Obstacle(const SinkStatus& status) {
  if (status.state == SinkState::kPaused) return "the sidecar is paused; run: graphsink resume";
  if (!status.store.problem.text.empty()) return status.store.problem.text;
  for (const SourceStatus& source : status.sources) {
    if (!source.problem.text.empty()) return source.problem.text;
  }
  if (!status.consumer_problem.text.empty()) return status.consumer_problem.text;
  for (const PartitionStatus& partition : status.partitions) {
    if (partition.hold) return Describe(partition.id, partition.kind, partition.hold->fault);
  }
  if (!status.store.report) return "the store never answered; see what it has logged";
  if (status.sources.empty()) return "the source has not answered";
  return absl::StrCat("the lag is ", status.lag);
}

std::string HowToRebuild(int32_t sink_version) {
  return absl::StrCat(
      "to rebuild, empty the store, or to keep what it holds, run with --sink-version ",
      int64_t{sink_version} + 1);
}

}  // namespace graphsink
