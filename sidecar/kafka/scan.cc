#include "kafka/scan.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>

#include "absl/strings/str_cat.h"
#include "delta/printable.h"
#include "kafka/consumer.h"

namespace graphsink::kafka {
namespace {

using namespace std::chrono_literals;

absl::Status Take(const Fetched& fetched, int64_t& position, const ScanHandler& handle) {
  if (!fetched.records.empty()) {
    if (absl::Status status = handle(fetched.records); !status.ok()) return status;
    position = fetched.records.back().position.offset + 1;
  }
  if (fetched.then == Fetched::Then::kEnd) position = std::max(position, fetched.end_offset);
  if (fetched.then == Fetched::Then::kEnd || fetched.then == Fetched::Then::kMore) {
    return absl::OkStatus();
  }
  return absl::UnavailableError(absl::StrCat("cannot read topic ", Quoted(fetched.topic),
                                             " partition ", fetched.partition, " at offset ",
                                             position, ": ", Printable(fetched.error)));
}

// By partition.
using Ends = std::map<int32_t, int64_t>;

// Removes the partitions that it has read to their ends.
absl::Status ReadWhileConnected(const Options& options, Admin& admin, const std::string& topic,
                                Duration patience, Instant& last_heard, Ends& unfinished,
                                std::vector<int64_t>& positions, const ScanHandler& handle) {
  const auto created = Consumer::Create(options, FetchSize().bytes());
  if (!created.ok()) return created.status();
  Consumer& consumer = **created;
  for (const auto& [number, end] : unfinished) consumer.Start(topic, number, positions[number]);
  absl::Status status;
  while (status.ok() && !unfinished.empty() && !consumer.reconnected()) {
    bool heard = false;
    consumer.Poll(500ms, [&](const Fetched& fetched) {
      heard = true;
      if (status.ok()) status = Take(fetched, positions[fetched.partition], handle);
    });
    std::erase_if(unfinished, [&](const auto& entry) {
      if (positions[entry.first] < entry.second) return false;
      consumer.Stop(topic, entry.first);
      return true;
    });
    if (!heard || admin.cancelled()) status.Update(admin.Describe(topic).status());
    if (heard) {
      last_heard = Clock::now();
    } else if (Clock::now() - last_heard > patience) {
      const int32_t number = unfinished.begin()->first;
      status.Update(absl::UnavailableError(
          absl::StrCat("topic ", Quoted(topic), " partition ", number,
                       " cannot be read past offset ", positions[number],
                       ", most likely because a transaction is open there; if it never ends, use "
                       "kafka-transactions.sh find-hanging and abort; or else the connection "
                       "keeps dropping")));
    }
  }
  return status;
}

}  // namespace

absl::StatusOr<std::vector<int64_t>> AllOffsets(Admin& admin, const std::string& topic,
                                                int32_t partitions, Admin::Offset which) {
  const auto found = admin.Offsets(topic, partitions, which);
  if (!found.ok()) return found.status();
  std::vector<int64_t> offsets;
  for (const std::optional<int64_t> offset : *found) {
    if (!offset) {
      return absl::UnavailableError(absl::StrCat("the leader of topic ", Quoted(topic),
                                                 " partition ", offsets.size(),
                                                 " does not answer"));
    }
    offsets.push_back(*offset);
  }
  return offsets;
}

absl::Status Scan(const Options& options, Admin& admin, const std::string& topic, Duration patience,
                  std::vector<int64_t>& positions, const ScanHandler& handle) {
  const absl::StatusOr<TopicInfo> info = admin.Describe(topic);
  if (!info.ok()) return info.status();
  const auto starts = AllOffsets(admin, topic, info->partitions, Admin::Offset::kStart);
  if (!starts.ok()) return starts.status();
  const auto ends = AllOffsets(admin, topic, info->partitions, Admin::Offset::kEnd);
  if (!ends.ok()) return ends.status();

  positions.resize(info->partitions);
  Ends unfinished;
  for (int32_t number = 0; number < info->partitions; ++number) {
    positions[number] = std::max(positions[number], (*starts)[number]);
    if (positions[number] < (*ends)[number]) unfinished[number] = (*ends)[number];
  }
  absl::Status status;
  // Patience runs on across connections, or one that keeps dropping would be tried for ever.
  Instant last_heard = Clock::now();
  while (status.ok() && !unfinished.empty()) {
    status = ReadWhileConnected(options, admin, topic, patience, last_heard, unfinished, positions,
                                handle);
  }
  // librdkafka reads on in a re-created topic without a word.
  const absl::StatusOr<TopicInfo> after = status.ok() ? admin.Describe(topic) : status;
  if (!after.ok() || after->id == info->id) return after.status();
  return absl::UnavailableError(
      absl::StrCat("topic ", Quoted(topic), " was re-created while it was read"));
}

}  // namespace graphsink::kafka
