#include "verify/await_checkpoints.h"

#include <algorithm>
#include <map>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "delta/printable.h"

namespace graphsink::verify {
namespace {

using namespace std::chrono_literals;

// The furthest of the sinks' checkpoints. A sink's earlier versions say nothing of its replay.
Topics::Positions Latest(const std::vector<Checkpoint>& checkpoints) {
  std::map<std::string_view, int32_t> versions;
  for (const Checkpoint& checkpoint : checkpoints) {
    int32_t& version = versions[checkpoint.key.sink_name];
    version = std::max(version, checkpoint.key.sink_version);
  }
  Topics::Positions latest;
  for (const Checkpoint& checkpoint : checkpoints) {
    if (checkpoint.key.sink_version < versions[checkpoint.key.sink_name]) continue;
    int64_t& at = latest[{.source = checkpoint.source_name, .number = checkpoint.key.partition}];
    at = std::max(at, checkpoint.position.offset);
  }
  return latest;
}

}  // namespace

absl::Status AwaitCheckpoints(Store& store, const Topics::Positions& ends, Duration patience) {
  Topics::Positions seen;
  for (Instant moved = Clock::now();; std::this_thread::sleep_for(100ms)) {
    const absl::StatusOr<StoreReport> report = store.Status();
    absl::Status verdict = report.status();
    if (report.ok() && !report->serving) {
      verdict = absl::UnavailableError("the store is not serving: " + Printable(report->detail));
    }
    if (!verdict.ok()) {
      // However short the patience, a store needs time to start.
      if (Clock::now() - moved < std::max<Duration>(patience, 30s)) continue;
      return absl::UnavailableError(verdict.message());
    }
    Topics::Positions saved = Latest(report->checkpoints);
    // Only a partition that is behind counts as moving, since the others may move for ever.
    Topics::Positions behind;
    for (const auto& [id, end] : ends) {
      if (saved[id] < end) behind[id] = saved[id];
    }
    if (behind.empty()) return absl::OkStatus();
    if (std::exchange(seen, behind) != behind) moved = Clock::now();
    if (Clock::now() - moved < patience) continue;
    const auto& [id, at] = *behind.begin();
    return absl::DeadlineExceededError(absl::StrCat(Describe(id, SourceKind::kTopic),
                                                    " stays at offset ", at, ", of ", ends.at(id)));
  }
}

}  // namespace graphsink::verify
