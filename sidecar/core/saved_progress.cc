#include "core/saved_progress.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace graphsink {
namespace {

// A source's own id is printable, so it has no tab.
constexpr std::string_view kBeforeRules = "\trules:";

}  // namespace

std::string CheckpointSourceId(const SourceState& source) {
  return source.rules.empty() ? source.id : absl::StrCat(source.id, kBeforeRules, source.rules);
}

SavedProgress SavedProgress::From(std::span<const Checkpoint> checkpoints,
                                  std::string_view sink_name, int32_t sink_version,
                                  std::span<const SourceState* const> sources) {
  SavedProgress saved;
  for (const Checkpoint& checkpoint : checkpoints) {
    const CheckpointKey& key = checkpoint.key;
    if (key.sink_name != sink_name || checkpoint.position.offset <= 0) continue;
    const bool current = key.sink_version == sink_version;
    if (current) saved.positions[key] = checkpoint.position;

    const auto [id, rules] = std::pair<std::string_view, std::string_view>(
        absl::StrSplit(key.source_id, absl::MaxSplits(kBeforeRules, 1)));
    for (const SourceState* source : sources) {
      const bool namesake =
          source->kind == SourceKind::kTopic && source->name == checkpoint.source_name;
      if (current && namesake && source->id != id) saved.recreated.insert(source->name);
      // The same events may come again in a file of another name.
      const bool both_mapped_files = source->kind == SourceKind::kFile &&
                                     id.starts_with(kFileIdPrefix) && !rules.empty() &&
                                     !source->rules.empty();
      if ((namesake || source->id == id || both_mapped_files) && source->rules != rules) {
        saved.rules_changed = source->name;
      }
    }
  }
  return saved;
}

}  // namespace graphsink
