#include "kafka/group.h"

#include <atomic>
#include <mutex>
#include <span>
#include <thread>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "core/backoff.h"
#include "delta/printable.h"
#include "kafka/client.h"

namespace graphsink::kafka {
namespace {

using namespace std::chrono_literals;

// Unchanged offsets are sent again, in case they expired or a previous owner wrote over them.
constexpr Duration kRecommitInterval = 15s;
constexpr Duration kLastCommitWait = 3s;
constexpr Duration kLeaveWait = 1s;

Settings GroupSettings(const std::string& name) {
  return {
      {"group.id", name},
      {"group.protocol", "classic"},
      {"partition.assignment.strategy", "cooperative-sticky"},
      {"enable.auto.commit", "false"},
      {"enable.auto.offset.store", "false"},
      // A short session is safe, because two sidecars that overlap on a partition do no harm.
      {"session.timeout.ms", "10000"},
      {"heartbeat.interval.ms", "1000"},
      {"topic.metadata.refresh.interval.ms", "5000"},
  };
}

class KafkaGroup final : public Group {
 public:
  KafkaGroup(std::string name, OnAssignment on_assignment)
      : name_(std::move(name)), on_assignment_(std::move(on_assignment)) {}

  absl::Status Open(const Options& options, const std::vector<std::string>& topics) {
    absl::StatusOr<Conf> conf = Configure(options, GroupSettings(name_));
    if (conf.ok()) {
      rd_kafka_conf_set_rebalance_cb(conf->get(), OnRebalance);
      rd_kafka_conf_set_offset_commit_cb(conf->get(), OnCommitted);
    }
    auto client = Client::Create(RD_KAFKA_CONSUMER, std::move(conf), this);
    if (!client.ok()) return client.status();
    client_ = *std::move(client);
    rd_kafka_poll_set_consumer(client_->get());
    queue_.reset(rd_kafka_queue_get_consumer(client_->get()));
    if (!topics.empty()) {
      const PartitionList list(rd_kafka_topic_partition_list_new(0));
      for (const std::string& topic : topics) {
        rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), RD_KAFKA_PARTITION_UA);
      }
      SetProblem(rd_kafka_subscribe(client_->get(), list.get()));
    }
    thread_ = std::thread([this] { Run(); });
    return absl::OkStatus();
  }

  ~KafkaGroup() override {
    if (!thread_.joinable()) return;
    stopping_ = true;
    rd_kafka_queue_yield(queue_.get());
    thread_.join();
  }

  void Commit(const GroupOffsets& offsets) override {
    const std::scoped_lock lock(mutex_);
    if (offsets == wanted_) return;
    wanted_ = offsets;
    rd_kafka_queue_yield(queue_.get());
  }

  absl::StatusOr<GroupOffsets> Fetch(const std::set<PartitionId>& partitions,
                                     Duration timeout) override {
    GroupOffsets offsets;
    if (partitions.empty()) return offsets;
    for (const PartitionId& id : partitions) offsets[id] = {};
    const PartitionList list = ListOf(std::exchange(offsets, {}));
    rd_kafka_resp_err_t error =
        rd_kafka_committed(client_->get(), list.get(), static_cast<int>(timeout / 1ms));
    for (const auto& entry : std::span(list->elems, list->cnt)) {
      if (error == RD_KAFKA_RESP_ERR_NO_ERROR) error = entry.err;
      if (entry.offset < 0) continue;
      const std::string_view note(static_cast<const char*>(entry.metadata), entry.metadata_size);
      offsets[{.source = entry.topic, .number = entry.partition}] = {entry.offset,
                                                                     std::string(note)};
    }
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return offsets;
    return absl::UnavailableError(absl::StrCat("cannot read the offsets of group ", Quoted(name_),
                                               ": ", rd_kafka_err2str(error)));
  }

  std::string Problem() override {
    const std::scoped_lock lock(mutex_);
    return problem_;
  }

 private:
  void Run() {
    constexpr int kPollMs = 1000;
    constexpr int kClosingPollMs = 10;
    while (!stopping_) {
      CommitIfDue();
      Poll(kPollMs);
    }
    next_try_ = {};
    for (const Instant deadline = Clock::now() + kLastCommitWait;
         CommitIfDue() && Clock::now() < deadline;) {
      Poll(kClosingPollMs);
    }
    const Error ignored(rd_kafka_consumer_close_queue(client_->get(), queue_.get()));
    for (const Instant deadline = Clock::now() + kLeaveWait;
         rd_kafka_consumer_closed(client_->get()) == 0 && Clock::now() < deadline;) {
      Poll(kClosingPollMs);
    }
  }

  void Poll(int timeout_ms) {
    const Owned<rd_kafka_message_t, rd_kafka_message_destroy> message(
        rd_kafka_consume_queue(queue_.get(), timeout_ms));
    if (message) SetProblem(message->err);
  }

  // Returns whether a commit is under way.
  bool CommitIfDue() {
    if (sent_) return true;
    const Instant now = Clock::now();
    const std::scoped_lock lock(mutex_);
    if (wanted_.empty() || now < next_try_) return false;
    if (wanted_ == committed_ && now - committed_at_ < kRecommitInterval) return false;
    const PartitionList list = ListOf(wanted_);
    if (rd_kafka_commit(client_->get(), list.get(), /*async=*/1) == 0) sent_ = wanted_;
    return sent_.has_value();
  }

  static void OnCommitted(rd_kafka_t* handle, rd_kafka_resp_err_t error,
                          rd_kafka_topic_partition_list_t* /*offsets*/, void* /*client*/) {
    auto& self = Client::OwnerOf<KafkaGroup>(handle);
    std::optional<GroupOffsets> sent = std::exchange(self.sent_, std::nullopt);
    self.SetProblem(error);
    if (error != RD_KAFKA_RESP_ERR_NO_ERROR) {
      self.next_try_ = Clock::now() + 1s;
    } else if (sent) {
      self.committed_ = *std::move(sent);
      self.committed_at_ = Clock::now();
    }
  }

  static void OnRebalance(rd_kafka_t* handle, rd_kafka_resp_err_t event,
                          rd_kafka_topic_partition_list_t* partitions, void* /*client*/) {
    auto& self = Client::OwnerOf<KafkaGroup>(handle);
    const bool gained = event == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
    for (const auto& partition : std::span(partitions->elems, partitions->cnt)) {
      const PartitionId id{.source = partition.topic, .number = partition.partition};
      if (gained) {
        self.granted_.insert(id);
      } else {
        self.granted_.erase(id);
        const std::scoped_lock lock(self.mutex_);
        self.wanted_.erase(id);
      }
    }
    if (gained) self.SetProblem(RD_KAFKA_RESP_ERR_NO_ERROR);
    if (partitions->cnt > 0 && !self.stopping_) {
      LOG(INFO) << "group " << Quoted(self.name_) << " gives this sidecar " << self.granted_.size()
                << " partitions";
    }
    if (!self.stopping_) self.on_assignment_(self.granted_);
    // The rebalance needs an answer, and an empty one keeps this client from fetching.
    const PartitionList none(rd_kafka_topic_partition_list_new(0));
    const Error ignored(gained ? rd_kafka_incremental_assign(handle, none.get())
                               : rd_kafka_incremental_unassign(handle, none.get()));
  }

  void SetProblem(rd_kafka_resp_err_t error) {
    // These pass by themselves, or are reported as the source's problem.
    const bool passing = error == RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS ||
                         error == RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION ||
                         error == RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS ||
                         error == RD_KAFKA_RESP_ERR__ASSIGNMENT_LOST ||
                         error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    if (passing) return;
    const std::scoped_lock lock(mutex_);
    problem_.clear();
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    problem_ = absl::StrCat("cannot join or commit to group ", Quoted(name_), " (",
                            rd_kafka_err2str(error),
                            "); check the broker's ACLs, and that nothing else uses this --group");
  }

  const std::string name_;
  const OnAssignment on_assignment_;
  std::atomic<bool> stopping_ = false;

  std::mutex mutex_;
  // Guarded by mutex_.
  GroupOffsets wanted_;
  std::string problem_;

  // The group's thread's.
  std::set<PartitionId> granted_;
  std::optional<GroupOffsets> sent_;
  GroupOffsets committed_;
  Instant committed_at_;
  Instant next_try_;

  std::unique_ptr<Client> client_;
  Queue queue_;
  std::thread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Group>> Group::Create(const Options& options,
                                                     const std::string& name,
                                                     const std::vector<std::string>& topics,
                                                     OnAssignment on_assignment) {
  auto group = std::make_unique<KafkaGroup>(name, std::move(on_assignment));
  if (absl::Status status = group->Open(options, topics); !status.ok()) return status;
  return group;
}

}  // namespace graphsink::kafka
