#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "pipeline/mailbox.h"
#include "pipeline/source.h"
#include "pipeline/triage.h"
#include "stores/memory_store.h"

// A pipeline's parts, with threads as the real ones have. Their switches are relaxed atomics, so
// that they order no threads and hide no race from ThreadSanitizer.
namespace graphsink::test {

// A compacted topic in memory, with a reading thread for each partition and one for searches.
class FakeTopic final : public Source {
 public:
  static constexpr int32_t kPartitions = 3;
  static constexpr std::string_view kName = "topic";

  using OnCommit = std::function<void(int32_t partition, int64_t position)>;

  explicit FakeTopic(OnCommit on_commit) : on_commit_(std::move(on_commit)) {}

  // Returns the record's offset.
  int64_t Append(int32_t partition, std::string key, std::string value);
  // Gives this sidecar the partitions whose bits are set, once it has joined a group.
  void Grant(uint64_t partitions);

  std::vector<SourceState> Survey() override;
  void Start(Intake& intake, bool shared) override;
  void Read(ReadOrder order) override;
  void Commit(const std::map<PartitionId, Progress>& progress) override;
  void Stop() override;

 private:
  struct Log {
    std::mutex mutex;
    // Keys and values. Guarded by mutex.
    std::deque<std::pair<std::string, std::string>> records;
  };

  void Serve(Mailbox& orders, const Deliver& deliver);
  std::vector<Record> Fetch(int32_t partition, int64_t from);

  const OnCommit on_commit_;
  std::array<Log, kPartitions> logs_;
  // The last is for searches.
  std::array<Mailbox, kPartitions + 1> mailboxes_;
  std::vector<std::jthread> readers_;
  std::atomic<Intake*> group_ = nullptr;
};

// The memory store, with faults. It rejects any batch that has the node kRejectedId.
class FlakyStore final : public Store {
 public:
  static constexpr std::string_view kRejectedId = "rejected";

  explicit FlakyStore(bool shared) : memory_(shared, /*calls=*/3) {}

  void Heal() { flaky_.store(false, std::memory_order_relaxed); }
  MemoryStore& memory() { return memory_; }

  absl::StatusOr<StoreReport> Status() override;
  Call Prepare(const Batch& batch) override;

 private:
  bool FailsOneIn(size_t times);

  MemoryStore memory_;
  std::atomic<bool> flaky_ = true;
  std::atomic<size_t> rolls_ = 0;
};

class FakeDeadLetters final : public DeadLetters {
 public:
  absl::Status Write(const RecordName& name, const Record& record,
                     std::string_view reason) override;
  void Cancel() override {}

  // Partitions and offsets.
  std::set<std::pair<int32_t, int64_t>> Written();

 private:
  std::mutex mutex_;
  // Guarded by mutex_.
  std::set<std::pair<int32_t, int64_t>> written_;
};

}  // namespace graphsink::test
