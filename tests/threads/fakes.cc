#include "threads/fakes.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace graphsink::test {

using namespace std::chrono_literals;

int64_t FakeTopic::Append(int32_t partition, std::string key, std::string value) {
  Log& log = logs_[partition];
  const std::scoped_lock lock(log.mutex);
  log.records.emplace_back(std::move(key), std::move(value));
  return std::ssize(log.records) - 1;
}

void FakeTopic::Grant(uint64_t partitions) {
  std::set<PartitionId> granted;
  for (int32_t number = 0; number < kPartitions; ++number) {
    if ((partitions >> number) & 1) granted.insert({std::string(kName), number});
  }
  if (Intake* intake = group_) intake->OnAssignment(std::move(granted));
}

std::vector<SourceState> FakeTopic::Survey() {
  SourceState state{.name = std::string(kName), .id = "id", .compacted = true};
  for (Log& log : logs_) {
    const std::scoped_lock lock(log.mutex);
    state.ends.emplace_back(log.records.size());
  }
  return {state};
}

void FakeTopic::Start(Intake& intake, bool shared) {
  if (shared) group_ = &intake;
  for (Mailbox& orders : mailboxes_) {
    readers_.emplace_back([this, &orders, &intake] {
      Serve(orders,
            &orders == &mailboxes_.back() ? intake.NewSearchDeliver() : intake.NewDeliver());
    });
  }
}

void FakeTopic::Read(ReadOrder order) {
  Mailbox& orders = order.search ? mailboxes_.back() : mailboxes_[order.partition.number];
  orders.Put(std::move(order));
}

void FakeTopic::Commit(const std::map<PartitionId, Progress>& progress) {
  for (const auto& [id, reached] : progress) {
    if (id.source == kName) on_commit_(id.number, reached.position);
  }
}

void FakeTopic::Stop() {
  for (Mailbox& orders : mailboxes_) orders.Close();
  readers_.clear();
}

void FakeTopic::Serve(Mailbox& orders, const Deliver& deliver) {
  struct Reading {
    ReadOrder order;
    std::optional<Position> next;
    bool reported_end = false;
  };
  std::map<PartitionId, Reading> readings;
  while (!orders.closed()) {
    for (const auto& [id, order] : orders.Take()) readings[id] = {order, order.from};
    for (auto& [id, reading] : readings) {
      if (!reading.next) continue;
      const Position from = *reading.next;
      const std::vector<Record> records = Fetch(id.number, from.offset);
      if (records.empty() && std::exchange(reading.reported_end, true)) continue;
      reading.next->offset += std::ssize(records);
      if (!deliver({&reading.order, from, *reading.next, records})) reading.next.reset();
    }
    orders.WaitFor(1ms);
  }
}

std::vector<Record> FakeTopic::Fetch(int32_t partition, int64_t from) {
  constexpr int64_t kMostRecords = 8;
  Log& log = logs_[partition];
  const std::scoped_lock lock(log.mutex);
  std::vector<Record> records;
  for (int64_t at = from; at < std::min(from + kMostRecords, std::ssize(log.records)); ++at) {
    const auto& [key, value] = log.records[at];
    records.push_back({.position = {at}, .key = key, .value = value, .partition = partition});
  }
  return records;
}

bool FlakyStore::FailsOneIn(size_t times) {
  return flaky_.load(std::memory_order_relaxed) &&
         rolls_.fetch_add(1, std::memory_order_relaxed) % times == 0;
}

absl::StatusOr<StoreReport> FlakyStore::Status() {
  if (FailsOneIn(11)) return absl::UnavailableError("the store is down");
  return memory_.Status();
}

Store::Call FlakyStore::Prepare(const Batch& batch) {
  return [this, &batch]() -> absl::StatusOr<RowIndexes> {
    // Long enough for calls to overlap.
    std::this_thread::sleep_for(200us);
    if (FailsOneIn(37)) return absl::AbortedError("a conflict");
    for (const Batch::Group& group : batch.groups) {
      if (std::ranges::contains(group, kRejectedId, &Delta::id)) {
        return absl::InvalidArgumentError("the store rejects this node");
      }
    }
    absl::StatusOr<RowIndexes> stale = memory_.Prepare(batch)();
    if (FailsOneIn(41)) return absl::UnavailableError("the answer was lost");
    return stale;
  };
}

absl::Status FakeDeadLetters::Write(const RecordName& name, const Record& /*record*/,
                                    std::string_view /*reason*/) {
  const std::scoped_lock lock(mutex_);
  written_.emplace(name.partition.number, name.offset);
  return absl::OkStatus();
}

std::set<std::pair<int32_t, int64_t>> FakeDeadLetters::Written() {
  const std::scoped_lock lock(mutex_);
  return written_;
}

}  // namespace graphsink::test
