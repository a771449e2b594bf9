#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "conformance/diagnosis.h"
#include "delta/graph_reader.h"
#include "pipeline/store.h"
#include "stores/memory_store.h"

namespace graphsink::conformance {

// The store under test.
struct Subject {
  Store& store;
  GraphReader& reader;
  StoreReport report;
  // Ends the store with SIGKILL, and waits until it serves again. Empty if we did not start it.
  std::function<absl::Status()> kill_and_restart;
  // Whether it must keep everything through that.
  bool durable = false;
  uint64_t seed = 0;
  // Sets this run's ids and checkpoints apart from those of any other.
  uint32_t run_number = 0;
  int trials = 0;
};

// A failure, or nothing if the check passed.
using Verdict = std::optional<Failure>;

// A verdict on a call that should have succeeded.
Verdict Expect(const absl::Status& status, std::string_view call);

// One experiment on the subject, mirrored on the reference store. A store cannot be emptied through
// the protocol, so each trial has ids and checkpoints of its own; callers never see the prefix.
class Trial {
 public:
  // With `bare_ids` there is no prefix, and the caller must choose ids that no other trial uses.
  explicit Trial(Subject& subject, bool bare_ids = false);

  // A range of one of this trial's partitions.
  [[nodiscard]] Range RangeOf(int32_t partition, int64_t from, int64_t to) const;

  // One call to the subject alone, tried again while it is ABORTED. Any thread may make one.
  absl::StatusOr<RowIndexes> Call(const Rows& rows, const std::vector<Range>& ranges);

  // Applies the rows to the reference alone, and returns the stale ones.
  RowIndexes Mirror(const Rows& rows);

  // Sends the rows to both, in as many batches as the subject's limits need.
  Verdict Send(const Rows& rows);

  // Compares every element that the rows name or touch, deleted or not.
  Verdict Check(const Rows& rows);

  // Asks the same of the subject and of the reference, and compares.
  using Query = std::function<absl::StatusOr<Rows>(GraphReader&)>;
  Verdict CheckQuery(const Query& query, std::string_view name);

  // Scans, and keeps what is this trial's.
  [[nodiscard]] Query Scan(ScanQuery query) const;

  // The subject's checkpoint under this key, if it reports one.
  absl::StatusOr<std::optional<Checkpoint>> CheckpointOf(const CheckpointKey& key);

  // How many small rows the subject takes in one batch, up to `wanted`.
  [[nodiscard]] size_t BatchRows(size_t wanted) const;

  [[nodiscard]] std::string Id(std::string_view id) const { return prefix_ + std::string(id); }
  // Those of the elements that are this trial's.
  [[nodiscard]] Rows Own(const Elements& elements) const;

 private:
  absl::StatusOr<RowIndexes> Apply(Store& store, const Rows& rows, std::vector<Range> ranges) const;
  Verdict SendOne(const Rows& rows);

  Subject& subject_;
  const std::string name_;
  const std::string prefix_;
  MemoryStore reference_;
  History sent_;
};

}  // namespace graphsink::conformance
