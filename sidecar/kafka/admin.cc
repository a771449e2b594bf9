#include "kafka/admin.h"

#include <array>
#include <chrono>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "delta/printable.h"
#include "kafka/client.h"

namespace graphsink::kafka {
namespace {

using namespace std::chrono_literals;
using Resource = Owned<rd_kafka_ConfigResource_t, rd_kafka_ConfigResource_destroy>;

constexpr std::chrono::milliseconds kTimeout = 5s;
// Once a connection has failed, there is little point in waiting for the full time.
constexpr std::chrono::milliseconds kTimeoutAfterFailure = 1s;

// What one of librdkafka's `(object, &count)` functions returns.
template <typename Function, typename Object>
auto Items(Function function, Object object) {
  size_t count = 0;
  const auto* items = function(object, &count);
  return std::span(items, count);
}

std::string TopicId(const rd_kafka_Uuid_t* id, const std::string& topic) {
  const bool unknown =
      rd_kafka_Uuid_most_significant_bits(id) == 0 && rd_kafka_Uuid_least_significant_bits(id) == 0;
  return unknown ? absl::StrCat("topic:", topic) : rd_kafka_Uuid_base64str(id);
}

}  // namespace

// One admin request and its answer.
class Admin::Request {
 public:
  explicit Request(Admin& admin)
      : admin_(admin),
        queue_(rd_kafka_queue_new(client())),
        options_(rd_kafka_AdminOptions_new(client(), RD_KAFKA_ADMIN_OP_ANY)) {
    rd_kafka_AdminOptions_set_request_timeout(options(), kTimeout.count(), nullptr, 0);
  }

  [[nodiscard]] rd_kafka_t* client() const { return admin_.client_->get(); }
  [[nodiscard]] rd_kafka_AdminOptions_t* options() const { return options_.get(); }
  [[nodiscard]] rd_kafka_queue_t* queue() const { return queue_.get(); }
  // Every result type of the admin API is an alias of the event.
  [[nodiscard]] const rd_kafka_event_t* result() const { return event_.get(); }

  absl::Status Await() {
    constexpr int kPollMs = 20;
    const auto started = std::chrono::steady_clock::now();
    while (!event_ && !admin_.cancelled_) {
      event_.reset(rd_kafka_queue_poll(queue(), kPollMs));
      const auto waited = std::chrono::steady_clock::now() - started;
      if (waited > (admin_.client_->LastFailure().empty() ? 2 * kTimeout : kTimeoutAfterFailure)) {
        break;
      }
    }
    const rd_kafka_resp_err_t error =
        event_ ? rd_kafka_event_error(event_.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT;
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) {
      admin_.client_->ForgetFailure();
      return absl::OkStatus();
    }
    if (!admin_.cancelled_) RefreshBrokers();
    const std::string failure = admin_.client_->LastFailure();
    if (absl::StrContains(failure, "SASL authentication error")) {
      return absl::UnavailableError(
          absl::StrCat("Kafka refuses the login (", failure,
                       "); check the user name and the password or token"));
    }
    return absl::UnavailableError(
        absl::StrCat("cannot reach Kafka at ", Printable(admin_.client_->brokers()), " (",
                     failure.empty() ? rd_kafka_err2str(error) : failure,
                     "); check --brokers, the --kafka settings and that the broker is running"));
  }

 private:
  // Requests go to the one broker that the cluster last named for them. If that is down, librdkafka
  // would wait for it for minutes, while the others could answer.
  void RefreshBrokers() const {
    constexpr int kTimeoutMs = 300;
    admin_.client_->AskMetadata(nullptr, kTimeoutMs);
  }

  Admin& admin_;
  Queue queue_;
  Owned<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options_;
  Owned<rd_kafka_event_t, rd_kafka_event_destroy> event_;
};

absl::StatusOr<std::unique_ptr<Admin>> Admin::Open(const Options& options,
                                                   const std::vector<std::string>& topics) {
  absl::Status status = Check(options);
  for (const std::string& topic : topics) status.Update(CheckTopicName(topic));
  if (!status.ok()) return status;
  auto client = Client::Create(RD_KAFKA_PRODUCER, Configure(options, {}));
  if (!client.ok()) return client.status();
  return std::unique_ptr<Admin>(new Admin(*std::move(client)));
}

Admin::Admin(std::unique_ptr<Client> client) : client_(std::move(client)) {}

Admin::~Admin() = default;

absl::Status Admin::TopicError(const std::string& topic, int code, const char* text) const {
  const auto error = static_cast<rd_kafka_resp_err_t>(code);
  const std::string name = absl::StrCat("topic ", Quoted(topic));
  switch (error) {
    case RD_KAFKA_RESP_ERR_NO_ERROR:
      return absl::OkStatus();
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
      return absl::NotFoundError(absl::StrCat(
          name, " does not exist; check its name, or create it with: graphsink topic declare ",
          "--brokers ", Printable(client_->brokers()), " --topic ", topic));
    case RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS:
      return absl::AlreadyExistsError(absl::StrCat(name, " exists"));
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      return absl::PermissionDeniedError(
          absl::StrCat(name, " is closed to this client; check the broker's ACLs"));
    default:
      return absl::UnknownError(
          absl::StrCat(name, ": ", Printable(text != nullptr ? text : rd_kafka_err2str(error))));
  }
}

absl::StatusOr<TopicInfo> Admin::Describe(const std::string& topic) {
  const char* name = topic.c_str();
  const Owned<rd_kafka_TopicCollection_t, rd_kafka_TopicCollection_destroy> topics(
      rd_kafka_TopicCollection_of_topic_names(&name, 1));
  Request request(*this);
  rd_kafka_DescribeTopics(request.client(), topics.get(), request.options(), request.queue());
  if (absl::Status status = request.Await(); !status.ok()) return status;

  for (const auto* found : Items(rd_kafka_DescribeTopics_result_topics, request.result())) {
    if (const rd_kafka_error_t* error = rd_kafka_TopicDescription_error(found)) {
      absl::Status status = TopicError(topic, rd_kafka_error_code(error), nullptr);
      if (!status.ok()) return status;
    }
    const auto partitions = Items(rd_kafka_TopicDescription_partitions, found);
    return TopicInfo{.id = TopicId(rd_kafka_TopicDescription_topic_id(found), topic),
                     .partitions = static_cast<int32_t>(partitions.size())};
  }
  return TopicError(topic, RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART, nullptr);
}

absl::StatusOr<std::vector<std::optional<int64_t>>> Admin::Offsets(const std::string& topic,
                                                                   int32_t count, Offset which) {
  const PartitionList partitions(rd_kafka_topic_partition_list_new(count));
  for (int32_t number = 0; number < count; ++number) {
    rd_kafka_topic_partition_list_add(partitions.get(), topic.c_str(), number)->offset =
        which == Offset::kStart ? RD_KAFKA_OFFSET_SPEC_EARLIEST : RD_KAFKA_OFFSET_SPEC_LATEST;
  }
  Request request(*this);
  const Error ignored(rd_kafka_AdminOptions_set_isolation_level(
      request.options(), which == Offset::kCommittedEnd
                             ? RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED
                             : RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED));
  rd_kafka_ListOffsets(request.client(), partitions.get(), request.options(), request.queue());
  if (absl::Status status = request.Await(); !status.ok()) return status;

  std::vector<std::optional<int64_t>> offsets(count);
  for (const auto* info : Items(rd_kafka_ListOffsets_result_infos, request.result())) {
    const rd_kafka_topic_partition_t* found = rd_kafka_ListOffsetsResultInfo_topic_partition(info);
    if (found->err == RD_KAFKA_RESP_ERR_NO_ERROR && found->offset >= 0) {
      offsets.at(found->partition) = found->offset;
    }
  }
  return offsets;
}

absl::StatusOr<std::string> Admin::Setting(const std::string& topic, std::string_view name) {
  const Resource resource(rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));
  std::array resources = {resource.get()};
  Request request(*this);
  rd_kafka_DescribeConfigs(request.client(), resources.data(), 1, request.options(),
                           request.queue());
  if (absl::Status status = request.Await(); !status.ok()) return status;

  for (const auto* found : Items(rd_kafka_DescribeConfigs_result_resources, request.result())) {
    absl::Status status = TopicError(topic, rd_kafka_ConfigResource_error(found),
                                     rd_kafka_ConfigResource_error_string(found));
    if (!status.ok()) return status;
    for (const auto* entry : Items(rd_kafka_ConfigResource_configs, found)) {
      const char* value = rd_kafka_ConfigEntry_value(entry);
      if (rd_kafka_ConfigEntry_name(entry) != name) continue;
      if (value != nullptr) return value;
    }
  }
  return absl::UnknownError(absl::StrCat("topic ", Quoted(topic), " has no ", name));
}

absl::Status Admin::CreateCompacted(const std::string& topic, int32_t partitions,
                                    int32_t replication) {
  std::array<char, 256> error{};
  const Owned<rd_kafka_NewTopic_t, rd_kafka_NewTopic_destroy> wanted(
      rd_kafka_NewTopic_new(topic.c_str(), partitions, replication, error.data(), error.size()));
  if (!wanted) return absl::InvalidArgumentError(error.data());
  rd_kafka_NewTopic_set_config(wanted.get(), kCleanupPolicy, "compact");
  std::array topics = {wanted.get()};
  Request request(*this);
  rd_kafka_CreateTopics(request.client(), topics.data(), 1, request.options(), request.queue());
  absl::Status status = request.Await();
  if (!status.ok()) return status;
  for (const auto* found : Items(rd_kafka_CreateTopics_result_topics, request.result())) {
    status.Update(TopicError(topic, rd_kafka_topic_result_error(found),
                             rd_kafka_topic_result_error_string(found)));
  }
  return status;
}

absl::Status Admin::MakeCompacted(const std::string& topic) {
  const Resource resource(rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));
  const Error ignored(rd_kafka_ConfigResource_add_incremental_config(
      resource.get(), kCleanupPolicy, RD_KAFKA_ALTER_CONFIG_OP_TYPE_SET, "compact"));
  std::array resources = {resource.get()};
  Request request(*this);
  rd_kafka_IncrementalAlterConfigs(request.client(), resources.data(), 1, request.options(),
                                   request.queue());
  absl::Status status = request.Await();
  if (!status.ok()) return status;
  for (const auto* found :
       Items(rd_kafka_IncrementalAlterConfigs_result_resources, request.result())) {
    status.Update(TopicError(topic, rd_kafka_ConfigResource_error(found),
                             rd_kafka_ConfigResource_error_string(found)));
  }
  return status;
}

}  // namespace graphsink::kafka
