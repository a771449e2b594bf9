#include "core/status.h"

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

std::string HowToRebuild(int32_t sink_version) {
  return absl::StrCat(
      "to rebuild, empty the store, or to keep what it holds, run with --sink-version ",
      int64_t{sink_version} + 1);
}

}  // namespace graphsink
