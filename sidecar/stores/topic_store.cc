#include "stores/topic_store.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "delta/delta_json.h"
#include "delta/message.h"
#include "delta/printable.h"
#include "kafka/admin.h"
#include "kafka/group.h"
#include "kafka/producer.h"
#include "kafka/scan.h"
#include "stores/checkpoint_table.h"
#include "stores/published_versions.h"
#include "stores/rules_headers.h"

namespace graphsink {
namespace {

using namespace std::chrono_literals;

// A transaction costs several round trips, whatever its size.
constexpr int32_t kBatchBytes = 4 << 20;
// A sidecar that was shut out takes over again once the other has committed nothing for this long.
constexpr Duration kTakeOverAfter = 15s;

// An offset's note is the rest of its checkpoint, a field a line. It is a stored format.
constexpr std::string_view kNoteFormat = "graphsink checkpoint 1";

std::string NoteOf(const Checkpoint& checkpoint, std::string_view topic_id) {
  const CheckpointKey& key = checkpoint.key;
  return absl::StrJoin(std::tuple(kNoteFormat, topic_id, key.sink_name, key.sink_version,
                                  key.source_id, checkpoint.position.mark),
                       "\n");
}

// Nothing for an offset that was committed for another topic, such as one that this has replaced.
std::optional<Checkpoint> CheckpointOf(const PartitionId& partition,
                                       const kafka::Committed& committed,
                                       std::string_view topic_id) {
  const std::vector<std::string> fields = absl::StrSplit(committed.note, '\n');
  if (fields.size() != 6 || fields[0] != kNoteFormat || fields[1] != topic_id) return std::nullopt;
  Checkpoint checkpoint{
      .key = {.sink_name = fields[2], .source_id = fields[4], .partition = partition.number},
      .source_name = partition.source,
      .position = {.offset = committed.offset}};
  const bool whole = absl::SimpleAtoi(fields[3], &checkpoint.key.sink_version) &&
                     absl::SimpleAtoi(fields[5], &checkpoint.position.mark);
  return whole ? std::optional(checkpoint) : std::nullopt;
}

class TopicStore final : public Store {
 public:
  TopicStore(TopicStoreOptions options, std::unique_ptr<kafka::Admin> admin)
      : options_(std::move(options)), admin_(std::move(admin)) {}

  absl::StatusOr<StoreReport> Status() override {
    const absl::StatusOr<kafka::TopicInfo> topic = admin_->Describe(options_.topic);
    if (!topic.ok()) return topic.status();
    if (!open_ || topic->id != topic_id_) {
      if (absl::Status status = Open(*topic); !status.ok()) return status;
    }
    const std::scoped_lock lock(checkpoints_mutex_);
    return StoreReport{.serving = true,
                       .checkpoints = checkpoints_.All(),
                       .detail = detail_,
                       .preferred_batch_bytes = kBatchBytes,
                       .filled_from = rules_.sources()};
  }

  Call Prepare(const Batch& batch) override {
    return [this, &batch] { return Apply(batch); };
  }

  void Cancel() override {
    cancelled_ = true;
    admin_->Cancel();
  }

 private:
  struct Standby {
    kafka::GroupOffsets offsets;
    std::vector<int64_t> ends;
    Instant since;
  };

  // Becomes the one writer, and then learns what the topic has.
  absl::Status Open(const kafka::TopicInfo& topic) {
    const std::scoped_lock lock(writer_mutex_);
    open_ = false;
    producer_.reset();
    if (absl::Status status = AwaitOtherWriter(topic.partitions); !status.ok()) return status;
    auto producer = kafka::Producer::Create(
        options_.kafka, {.topic = options_.topic,
                         .timeout = options_.timeout,
                         .most_batch_bytes = kafka::MostBatchBytes(*admin_, options_.topic),
                         .transactional_id = options_.group,
                         .cancelled = &cancelled_});
    if (!producer.ok()) return producer.status();
    if (std::exchange(topic_id_, topic.id) != topic.id) {
      versions_.Clear();
      rules_ = {};
      read_to_.clear();
      const std::scoped_lock forget(checkpoints_mutex_);
      checkpoints_ = {};
    }
    kafka::Options reading = options_.kafka;
    reading.read_headers = options_.mapped;
    absl::Status status = kafka::Scan(reading, *admin_, options_.topic, options_.timeout, read_to_,
                                      [&](const auto records) {
                                        versions_.Read(records);
                                        rules_.Read(records);
                                        return absl::OkStatus();
                                      });
    if (status.ok()) status = ReadCheckpoints();
    if (!status.ok()) return status;
    const std::string policy =
        admin_->Setting(options_.topic, kafka::kCleanupPolicy).value_or("compact");
    detail_ =
        policy == "compact" ? "" : "not compacted, so retention will remove what is published";
    group_.reset();
    producer_ = *std::move(producer);
    open_ = true;
    return absl::OkStatus();
  }

  absl::StatusOr<kafka::GroupOffsets> Offsets() {
    std::set<PartitionId> partitions;
    for (const std::string& name : options_.source_topics) {
      const absl::StatusOr<kafka::TopicInfo> topic = admin_->Describe(name);
      if (absl::IsNotFound(topic.status())) continue;
      if (!topic.ok()) return topic.status();
      for (int32_t number = 0; number < topic->partitions; ++number)
        partitions.insert({name, number});
    }
    if (!group_) {
      auto group = kafka::Group::Create(options_.kafka, options_.group, {}, nullptr);
      if (!group.ok()) return group.status();
      group_ = *std::move(group);
    }
    return group_->Fetch(partitions, 5s);
  }

  absl::Status AwaitOtherWriter(int32_t partitions) {
    if (!standby_) return absl::OkStatus();
    absl::StatusOr<kafka::GroupOffsets> offsets = Offsets();
    if (!offsets.ok()) return offsets.status();
    // Pushes and files commit no offsets.
    auto ends = kafka::AllOffsets(*admin_, options_.topic, partitions, kafka::Admin::Offset::kEnd);
    if (!ends.ok()) return ends.status();
    if (*offsets != standby_->offsets || *ends != standby_->ends) {
      standby_ = {.offsets = *std::move(offsets), .ends = *std::move(ends), .since = Clock::now()};
    }
    if (Clock::now() - standby_->since < kTakeOverAfter) {
      return absl::UnavailableError(
          absl::StrCat("another sidecar publishes to ", Quoted(options_.topic), " as ",
                       Quoted(options_.group), "; this one takes over if that one stops"));
    }
    standby_.reset();
    return absl::OkStatus();
  }

  absl::Status ReadCheckpoints() {
    const absl::StatusOr<kafka::GroupOffsets> offsets = Offsets();
    if (!offsets.ok()) return offsets.status();
    const std::scoped_lock lock(checkpoints_mutex_);
    for (const auto& [partition, committed] : *offsets) {
      if (const auto checkpoint = CheckpointOf(partition, committed, topic_id_)) {
        checkpoints_.Save({{Range{.to = *checkpoint}}});
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<RowIndexes> Apply(const Batch& batch) {
    const std::scoped_lock lock(writer_mutex_);
    if (!open_) return absl::UnavailableError("the topic is not open");
    if (absl::Status status = checkpoints_.Check(batch.ranges); !status.ok()) return status;
    absl::StatusOr<RowIndexes> stale = versions_.StaleRows(batch);
    if (!stale.ok()) return stale;
    if (absl::Status status = Publish(batch, *stale); !status.ok()) return Recover(status);
    for (const Batch::Group& group : batch.groups) {
      for (const Delta* delta : group) versions_.Note(*delta);
    }
    const std::scoped_lock save(checkpoints_mutex_);
    checkpoints_.Save(batch.ranges);
    return stale;
  }

  absl::Status Publish(const Batch& batch, const RowIndexes& stale) {
    absl::Status status = producer_->Begin();
    // Only the first record gets these.
    std::vector<Header> rules = rules_.For(batch.ranges);
    uint32_t row = 0;
    for (const Batch::Group& group : batch.groups) {
      for (const Delta* delta : group) {
        if (!status.ok() || std::ranges::binary_search(stale, row++)) continue;
        status = Send(*delta, std::exchange(rules, {}));
      }
    }
    for (const Delta* packed : batch.messages) {
      const Message message = UnpackMessage(*packed);
      if (!status.ok()) break;
      status =
          producer_->Send({.key = message.key, .value = message.value, .headers = message.headers});
    }
    kafka::GroupOffsets offsets;
    for (const auto& [from, to] : batch.ranges) {
      if (!std::ranges::contains(options_.source_topics, to.source_name)) continue;
      offsets[{.source = to.source_name, .number = to.key.partition}] = {
          .offset = to.position.offset, .note = NoteOf(to, topic_id_)};
    }
    return status.ok() ? producer_->Commit(offsets) : status;
  }

  absl::Status Send(const Delta& delta, std::vector<Header> more) {
    const absl::StatusOr<std::string_view> value = writer_.AsRecord(delta);
    if (!value.ok()) return value.status();
    const Envelope envelope(delta);
    const auto usual = envelope.headers();
    std::span<const Header> headers = usual;
    if (!more.empty()) {
      more.insert(more.begin(), usual.begin(), usual.end());
      headers = more;
    }
    return producer_->Send({.key = envelope.key(), .value = *value, .headers = headers});
  }

  absl::Status Recover(const absl::Status& failure) {
    const absl::Status aborted = producer_->Abort();
    const bool shut_out = absl::IsAlreadyExists(failure) || absl::IsAlreadyExists(aborted);
    if (shut_out) standby_ = {.since = Clock::now()};
    // Opening again settles whether the transaction went through.
    open_ = aborted.ok() && !shut_out;
    return failure;
  }

  const TopicStoreOptions options_;
  const std::unique_ptr<kafka::Admin> admin_;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> open_ = false;

  // Only Status changes these, and it holds writer_mutex_ to.
  std::string topic_id_;
  std::string detail_;

  std::mutex writer_mutex_;
  // Guarded by writer_mutex_.
  std::unique_ptr<kafka::Producer> producer_;
  // Kept only while the topic is not open.
  std::unique_ptr<kafka::Group> group_;
  PublishedVersions versions_;
  // Only Status changes its sources().
  RulesHeaders rules_;
  std::vector<int64_t> read_to_;
  DeltaWriter writer_;
  std::optional<Standby> standby_;

  // Changing them takes both locks and reading them either, so that Status answers during a call.
  std::mutex checkpoints_mutex_;
  CheckpointTable checkpoints_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenTopicStore(TopicStoreOptions options) {
  auto admin = kafka::Admin::Open(options.kafka, {options.topic});
  if (!admin.ok()) return admin.status();
  return std::make_unique<TopicStore>(std::move(options), *std::move(admin));
}

}  // namespace graphsink
