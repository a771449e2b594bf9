#pragma once

#include <mutex>
#include <shared_mutex>

#include "delta/graph_reader.h"
#include "pipeline/store.h"
#include "stores/checkpoint_table.h"
#include "stores/graph.h"

namespace graphsink {

// The reference store: a Graph and its checkpoints, with queries.
class MemoryStore final : public Store, public GraphReader {
 public:
  // A shared one lets several sidecars split the partitions. Calls are applied one at a time, but
  // behind a server it pays to ask for two: one is received and parsed while the other is applied.
  explicit MemoryStore(bool shared = false, int32_t calls = 1) : shared_(shared), calls_(calls) {}

  absl::StatusOr<StoreReport> Status() override;
  Call Prepare(const Batch& batch) override;

  absl::StatusOr<Elements> Get(const GetQuery& query) override;
  absl::StatusOr<Neighborhood> Neighbors(const NeighborsQuery& query) override;
  absl::Status Scan(const ScanQuery& query, const PageHandler& handle) override;

 private:
  absl::StatusOr<RowIndexes> Apply(const Batch& batch);

  // Takes mutex_ in turn, so that a stream of queries cannot keep deltas out.
  template <typename Lock>
  Lock InTurn() {
    const std::scoped_lock turn(turnstile_);
    return Lock(mutex_);
  }
  auto LockToRead() { return InTurn<std::shared_lock<std::shared_mutex>>(); }

  // Walks the nodes or the edges that exist now, and lets go of the lock between pages.
  template <typename T, typename Test>
  absl::Status ScanPages(std::span<const T* const> (Graph::*list)() const, Test wanted,
                         const PageHandler& handle);

  const bool shared_;
  const int32_t calls_;
  std::mutex turnstile_;
  std::shared_mutex mutex_;
  // Guarded by mutex_.
  Graph graph_;
  CheckpointTable checkpoints_;
};

}  // namespace graphsink
