#include "core/saved_progress.h"

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace graphsink {
namespace {

// A source's own id is printable, so it has no tab.
constexpr std::string_view kBeforeRules = "\trules:";

std::pair<std::string_view, std::string_view> IdAndRules(const Checkpoint& checkpoint) {
  return absl::StrSplit(checkpoint.key.source_id, absl::MaxSplits(kBeforeRules, 1));
}

bool IsNamesake(const Checkpoint& checkpoint, const SourceState& source) {
  return source.kind == SourceKind::kTopic && source.name == checkpoint.source_name;
}

bool HadOtherRules(const Checkpoint& checkpoint, const SourceState& source) {
  const auto [id, rules] = IdAndRules(checkpoint);
  // The same events may come again in a file of another name.
  const bool both_mapped_files = source.kind == SourceKind::kFile &&
                                 id.starts_with(kFileIdPrefix) && !rules.empty() &&
                                 !source.rules.empty();
  return (IsNamesake(checkpoint, source) || source.id == id || both_mapped_files) &&
         source.rules != rules;
}

}  // namespace

std::string CheckpointSourceId(const SourceState& source) {
  return source.rules.empty() ? source.id : absl::StrCat(source.id, kBeforeRules, source.rules);
}

bool HasRules(std::string_view checkpoint_source_id) {
  return absl::StrContains(checkpoint_source_id, kBeforeRules);
}

SavedProgress SavedProgress::From(const StoreReport& report, std::string_view sink_name,
                                  int32_t sink_version,
                                  std::span<const SourceState* const> sources) {
  SavedProgress saved;
  const auto compare_rules = [&](const Checkpoint& checkpoint) {
    for (const SourceState* source : sources) {
      if (HadOtherRules(checkpoint, *source)) saved.rules_changed = source->name;
    }
  };
  for (const Checkpoint& earlier : report.filled_from) {
    if (earlier.key.sink_name == sink_name) compare_rules(earlier);
  }
  for (const Checkpoint& checkpoint : report.checkpoints) {
    if (checkpoint.key.sink_name != sink_name || checkpoint.position.offset <= 0) continue;
    compare_rules(checkpoint);
    if (checkpoint.key.sink_version != sink_version) continue;
    saved.positions[checkpoint.key] = checkpoint.position;
    for (const SourceState* source : sources) {
      if (IsNamesake(checkpoint, *source) && source->id != IdAndRules(checkpoint).first) {
        saved.recreated.insert(source->name);
      }
    }
  }
  return saved;
}

}  // namespace graphsink
