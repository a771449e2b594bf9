#pragma once

#include <map>
#include <ranges>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "delta/checkpoint.h"

namespace graphsink {

// A store's checkpoints, kept in memory by the rules of store.proto. Not thread-safe.
class CheckpointTable {
 public:
  // FAILED_PRECONDITION if a range starts past its checkpoint.
  [[nodiscard]] absl::Status Check(std::span<const Range> ranges) const {
    for (const Range& range : ranges) {
      const auto saved = table_.find(range.to.key);
      const int64_t position = saved == table_.end() ? 0 : saved->second.position.offset;
      if (position >= range.from) continue;
      return absl::FailedPreconditionError(absl::StrCat("partition ", range.to.key.partition,
                                                        " is at ", position,
                                                        ", but the batch starts at ", range.from));
    }
    return absl::OkStatus();
  }

  void Save(std::span<const Range> ranges) {
    for (const Range& range : ranges) {
      Checkpoint& saved = table_[range.to.key];
      if (saved.position.offset <= range.to.position.offset) saved = range.to;
    }
  }

  [[nodiscard]] std::vector<Checkpoint> All() const {
    const auto checkpoints = table_ | std::views::values;
    return {checkpoints.begin(), checkpoints.end()};
  }

 private:
  std::map<CheckpointKey, Checkpoint> table_;
};

}  // namespace graphsink
