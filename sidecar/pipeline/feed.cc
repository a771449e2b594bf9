#include "pipeline/feed.h"

#include <algorithm>
#include <utility>

namespace graphsink {
namespace {

// What may wait for one watcher. Refusals have room of their own, so deltas never crowd them out.
constexpr size_t kMostAppliedBytes = size_t{4} << 20;
constexpr size_t kPageOverheadBytes = 4096;
constexpr size_t kMostRefusals = 2000;

std::shared_ptr<const Feed::Page> PageOf(const Plan::Part& part,
                                         const absl::flat_hash_set<const Delta*>& applied) {
  auto page = std::make_shared<Feed::Page>();
  page->partition = part.partition;
  for (const Slice& slice : part.slices) {
    const Chunk& chunk = *slice.chunk;
    for (size_t record = slice.begin; record < slice.end; ++record) {
      for (size_t i = chunk.DeltasBefore(record); i < chunk.DeltasBefore(record + 1); ++i) {
        if (!applied.contains(&chunk.deltas[i])) continue;
        page->applied.Add(chunk.deltas[i]);
        page->offsets.push_back(chunk.records[record].position.offset);
      }
    }
  }
  return page;
}

}  // namespace

Feed::Watcher::Watcher(Feed& feed, bool refused_only) : feed_(feed), refused_only_(refused_only) {
  const std::scoped_lock lock(feed_.mutex_);
  feed_.watchers_.push_back(this);
}

Feed::Watcher::~Watcher() {
  const std::scoped_lock lock(feed_.mutex_);
  std::erase(feed_.watchers_, this);
}

Feed::News Feed::Watcher::Next(Duration longest) {
  std::unique_lock lock(feed_.mutex_);
  feed_.changed_.wait_for(lock, longest, [&] { return feed_.closed_ || !news_.pages.empty(); });
  news_.closed = feed_.closed_;
  applied_bytes_ = refusals_ = 0;
  return std::exchange(news_, {});
}

void Feed::OnApplied(const Plan& plan, const BatchBuilder& builder, const RowIndexes& stale_rows) {
  if (!AnyHasRoom(static_cast<int64_t>(builder.rows()) - std::ssize(stale_rows))) return;
  const absl::flat_hash_set<const Delta*> applied = builder.Applied(stale_rows);
  for (const Plan::Part& part : plan.parts) {
    const std::shared_ptr<const Page> page = PageOf(part, applied);
    if (page->offsets.empty()) continue;
    const std::scoped_lock lock(mutex_);
    for (Watcher* watcher : watchers_) {
      if (watcher->refused_only_) continue;
      if (watcher->applied_bytes_ >= kMostAppliedBytes) {
        watcher->news_.missed += std::ssize(page->offsets);
        continue;
      }
      watcher->news_.pages.push_back(page);
      watcher->applied_bytes_ += page->applied.wire_bytes() + kPageOverheadBytes;
    }
    changed_.notify_all();
  }
}

bool Feed::AnyHasRoom(int64_t events) {
  const std::scoped_lock lock(mutex_);
  const auto has_room = [](const Watcher* watcher) {
    return !watcher->refused_only_ && watcher->applied_bytes_ < kMostAppliedBytes;
  };
  if (std::ranges::any_of(watchers_, has_room)) return true;
  for (Watcher* watcher : watchers_) watcher->news_.missed += watcher->refused_only_ ? 0 : events;
  return false;
}

void Feed::OnRefused(std::span<const Refusal> refusals) {
  if (refusals.empty()) return;
  const std::scoped_lock lock(mutex_);
  for (Watcher* watcher : watchers_) {
    for (const Refusal& refusal : refusals) {
      if (watcher->refusals_++ >= kMostRefusals) {
        ++watcher->news_.missed;
        continue;
      }
      watcher->news_.pages.push_back(
          std::make_shared<Page>(Page{.partition = refusal.partition, .refusal = refusal}));
    }
  }
  changed_.notify_all();
}

void Feed::Close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

}  // namespace graphsink
