#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "core/events.h"

namespace graphsink {

// The source id of a checkpoint: the source's own, and after it the fingerprint of the mapping's
// rules if there are any. Stores keep it, so it must not change.
std::string CheckpointSourceId(const SourceState& source);

bool HasRules(std::string_view checkpoint_source_id);

// What a store's checkpoints say about the sources of one sink.
struct SavedProgress {
  static SavedProgress From(const StoreReport& report, std::string_view sink_name,
                            int32_t sink_version, std::span<const SourceState* const> sources);

  std::map<CheckpointKey, Position> positions;
  // Topics of which the store holds an earlier one with the same name.
  std::set<std::string> recreated;
  // A source that filled the store by other rules than it has now, at any version of the sink.
  std::optional<std::string> rules_changed;
};

}  // namespace graphsink
