#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "core/work.h"
#include "delta/graph_reader.h"

namespace graphsink {

// Shows watchers what is applied and refused. One that is behind misses events, so that none ever
// slows the sink or takes much memory. Any thread may call it.
class Feed {
 public:
  // Applied deltas of one partition, or one refusal.
  struct Page {
    PartitionId partition;
    Elements applied;
    // Of each delta's record.
    std::vector<int64_t> offsets;
    std::optional<Refusal> refusal;
  };

  struct News {
    std::vector<std::shared_ptr<const Page>> pages;
    int64_t missed = 0;
    // Nothing more will come.
    bool closed = false;
  };

  // Watches for as long as it lives, which must not be longer than its feed.
  class Watcher {
   public:
    Watcher(Feed& feed, bool refused_only);
    Watcher(const Watcher&) = delete;
    Watcher& operator=(const Watcher&) = delete;
    ~Watcher();

    // Waits at most `longest` for something to tell.
    News Next(Duration longest);

   private:
    friend class Feed;

    Feed& feed_;
    const bool refused_only_;
    // Guarded by the feed's mutex_.
    News news_;
    size_t applied_bytes_ = 0;
    size_t refusals_ = 0;
  };

  // After the store has taken the batch that `builder` last built from `plan`.
  void OnApplied(const Plan& plan, const BatchBuilder& builder, const RowIndexes& stale_rows);
  void OnRefused(std::span<const Refusal> refusals);
  void Close();

 private:
  // Whether any watcher can take applied deltas. If none can, all miss that many events.
  bool AnyHasRoom(int64_t events);

  std::mutex mutex_;
  std::condition_variable changed_;
  // Guarded by mutex_.
  std::vector<Watcher*> watchers_;
  bool closed_ = false;
};

}  // namespace graphsink
