#include "kafka/producer.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <future>
#include <thread>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "delta/delta_parser.h"
#include "delta/printable.h"
#include "kafka/client.h"

namespace graphsink::kafka {
namespace {

using namespace std::chrono_literals;

constexpr int kPollMs = 10;
// How long a blocking call may keep a cancellation waiting.
constexpr int kStepMs = 500;

// librdkafka takes no shorter timeout for a transaction, and brokers by default no longer one.
int TimeoutMs(const ProducerOptions& own) {
  return static_cast<int>(std::clamp<Duration>(own.timeout, 1s, 15min) / 1ms);
}

Settings ProducerSettings(const ProducerOptions& own) {
  const std::string timeout_ms = absl::StrCat(TimeoutMs(own));
  Settings settings = {
      // With librdkafka's own partitioner, a key would not land where Java's writers put it.
      {"partitioner", "murmur2_random"},
      {"enable.idempotence", "true"},
      {"compression.type", "lz4"},
      // What cannot be compressed grows a little.
      {"batch.size",
       absl::StrCat(std::clamp<int64_t>(own.most_batch_bytes, 2, kUsualMostBatchBytes) * 9 / 10)},
      {"message.timeout.ms", timeout_ms},
      // The topic's own limit decides. A key can be as long as its value.
      {"message.max.bytes", absl::StrCat(4 * kMaxRecordBytes)},
      {"queue.buffering.max.kbytes", absl::StrCat(8 * kMaxRecordBytes >> 10)},
  };
  if (!own.transactional_id.empty()) {
    settings.emplace_back("transactional.id", own.transactional_id);
    settings.emplace_back("transaction.timeout.ms", timeout_ms);
    // A transaction that follows another at once is told to try again.
    settings.emplace_back("retry.backoff.ms", "5");
  }
  return settings;
}

absl::StatusCode CodeOf(rd_kafka_resp_err_t error) {
  switch (error) {
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
      return absl::StatusCode::kInvalidArgument;
    case RD_KAFKA_RESP_ERR__FENCED:
    case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
      return absl::StatusCode::kAlreadyExists;
    default:
      return absl::StatusCode::kUnavailable;
  }
}

absl::Status StatusOf(const Error& error) {
  if (!error) return absl::OkStatus();
  return {CodeOf(rd_kafka_error_code(error.get())), Printable(rd_kafka_error_string(error.get()))};
}

class KafkaProducer final : public Producer {
 public:
  explicit KafkaProducer(ProducerOptions own) : own_(std::move(own)) {}

  absl::Status Open(const Options& options) {
    absl::StatusOr<Conf> conf = Configure(options, ProducerSettings(own_));
    if (conf.ok()) rd_kafka_conf_set_dr_msg_cb(conf->get(), OnDelivered);
    auto client = Client::Create(RD_KAFKA_PRODUCER, std::move(conf), this);
    if (!client.ok()) return client.status();
    client_ = *std::move(client);
    topic_.reset(rd_kafka_topic_new(client_->get(), own_.topic.c_str(), nullptr));
    if (!topic_) return absl::InvalidArgumentError(rd_kafka_err2str(rd_kafka_last_error()));
    Connect();
    if (own_.transactional_id.empty()) return absl::OkStatus();
    absl::Status status = Step(rd_kafka_init_transactions);
    if (status.ok()) return status;
    return absl::UnavailableError(absl::StrCat(
        "cannot begin transactions as ", Quoted(own_.transactional_id), " (", status.message(),
        "); check the broker's ACLs, and with fewer than three brokers its "
        "transaction.state.log.replication.factor and .min.isr"));
  }

  absl::Status Send(const Message& message) override {
    // librdkafka copies the value, and does not write to it.
    void* value = message.value ? const_cast<char*>(message.value->data()) : nullptr;
    const std::string_view key = message.key.value_or(std::string_view());
    while (Check().ok()) {
      Owned<rd_kafka_headers_t, rd_kafka_headers_destroy> headers(
          rd_kafka_headers_new(message.headers.size()));
      for (const auto& [name, text] : message.headers) {
        rd_kafka_header_add(headers.get(), name.data(), std::ssize(name), text.data(),
                            std::ssize(text));
      }
      const rd_kafka_resp_err_t error = rd_kafka_producev(
          client_->get(), RD_KAFKA_V_RKT(topic_.get()), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
          RD_KAFKA_V_KEY(key.data(), key.size()),
          RD_KAFKA_V_VALUE(value, message.value.value_or("").size()),
          RD_KAFKA_V_HEADERS(headers.get()), RD_KAFKA_V_OPAQUE(std::bit_cast<void*>(message.line)),
          RD_KAFKA_V_END);
      const bool full = error == RD_KAFKA_RESP_ERR__QUEUE_FULL;
      if (error == RD_KAFKA_RESP_ERR_NO_ERROR) {
        std::ignore = headers.release();  // The message owns them now.
      } else if (!full) {
        Fail(message.line, error);
      }
      rd_kafka_poll(client_->get(), full ? kPollMs : 0);
      if (!full) break;
    }
    return failure_;
  }

  absl::Status Flush() override {
    // After a failure, the rest of a transaction is never sent.
    const auto worth_waiting = [&] {
      return !Cancelled() && (failure_.ok() || own_.transactional_id.empty());
    };
    while (worth_waiting() &&
           rd_kafka_flush(client_->get(), kPollMs) != RD_KAFKA_RESP_ERR_NO_ERROR) {
    }
    return Check();
  }

  absl::Status Begin() override {
    return Step([](rd_kafka_t* handle, int) { return rd_kafka_begin_transaction(handle); });
  }

  absl::Status Commit(const GroupOffsets& offsets) override {
    absl::Status status = Flush();
    if (status.ok() && !offsets.empty()) status = SendOffsets(offsets);
    return status.ok() ? Step(rd_kafka_commit_transaction) : status;
  }

  absl::Status Abort() override {
    if (stuck_) return failure_;
    absl::Status status = Step(rd_kafka_abort_transaction);
    if (status.ok()) failure_ = status;
    return status;
  }

  [[nodiscard]] int64_t acknowledged() const override { return acknowledged_; }

 private:
  static void OnDelivered(rd_kafka_t* handle, const rd_kafka_message_t* message, void* /*client*/) {
    auto& self = Client::OwnerOf<KafkaProducer>(handle);
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
      ++self.acknowledged_;
    } else {
      self.Fail(std::bit_cast<int64_t>(message->_private), message->err);
    }
  }

  // librdkafka asks for a producer id when metadata comes, or else after 500 ms. The first answer
  // is too early, since it replaces the connection that it came over. Later calls report failures.
  void Connect() {
    for (int answers = 0; answers < 2 && !Cancelled(); ++answers) {
      if (!client_->AskMetadata(topic_.get(), kStepMs)) return;
    }
  }

  [[nodiscard]] bool Cancelled() const { return own_.cancelled != nullptr && *own_.cancelled; }

  absl::Status Check() {
    if (Cancelled()) failure_.Update(absl::CancelledError("the sidecar is stopping"));
    return failure_;
  }

  // One step of a transaction, tried until it is done or its time is up.
  absl::Status Step(const std::function<rd_kafka_error_t*(rd_kafka_t*, int)>& step) {
    for (const Instant deadline = Clock::now() + own_.timeout;;) {
      const Error error(step(client_->get(), kStepMs));
      const bool retriable = error && rd_kafka_error_is_retriable(error.get()) != 0;
      if (!retriable || Cancelled() || Clock::now() >= deadline) return StatusOf(error);
    }
  }

  // librdkafka ignores this call's timeout while the group's coordinator is away, and may never
  // return. So the call gets a thread that can be left behind, with its share of the client.
  absl::Status SendOffsets(const GroupOffsets& offsets) {
    const Instant deadline = Clock::now() + own_.timeout;
    std::packaged_task send([client = client_, list = ListOf(offsets), own = own_] {
      const Owned<rd_kafka_consumer_group_metadata_t, rd_kafka_consumer_group_metadata_destroy>
          group(rd_kafka_consumer_group_metadata_new(own.transactional_id.c_str()));
      return StatusOf(Error(rd_kafka_send_offsets_to_transaction(client->get(), list.get(),
                                                                 group.get(), TimeoutMs(own))));
    });
    std::future<absl::Status> sent = send.get_future();
    std::jthread sender(std::move(send));
    while (sent.wait_for(kStepMs * 1ms) == std::future_status::timeout) {
      if (!Cancelled() && Clock::now() < deadline) continue;
      sender.detach();
      stuck_ = true;
      return failure_ = absl::UnavailableError(absl::StrCat(
                 "the coordinator of group ", Quoted(own_.transactional_id), " does not answer"));
    }
    return sent.get();
  }

  void Fail(int64_t line, rd_kafka_resp_err_t error) {
    // The rest of a transaction is dropped because of one record, whose own failure says more.
    if (!failure_.ok() && (line != 0 || CodeOf(error) == absl::StatusCode::kUnavailable)) return;
    std::string_view advice;
    if (error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE)
      advice = "; raise the topic's max.message.bytes";
    if (error == RD_KAFKA_RESP_ERR_INVALID_RECORD) advice = "; a compacted topic needs a key";
    failure_ = {CodeOf(error),
                absl::StrCat(line == 0 ? "a record" : absl::StrCat("line ", line),
                             " was not published: ", rd_kafka_err2str(error), advice)};
  }

  const ProducerOptions own_;
  absl::Status failure_;
  int64_t acknowledged_ = 0;
  // A call was left behind, and no other can be made beside it.
  bool stuck_ = false;
  std::shared_ptr<Client> client_;
  Topic topic_;
};

}  // namespace

int64_t MostBatchBytes(Admin& admin, const std::string& topic) {
  int64_t bytes = 0;
  const bool known =
      absl::SimpleAtoi(admin.Setting(topic, "max.message.bytes").value_or(""), &bytes);
  return known ? bytes : kUsualMostBatchBytes;
}

absl::StatusOr<std::unique_ptr<Producer>> Producer::Create(const Options& options,
                                                           ProducerOptions own) {
  auto producer = std::make_unique<KafkaProducer>(std::move(own));
  if (absl::Status status = producer->Open(options); !status.ok()) return status;
  return producer;
}

}  // namespace graphsink::kafka
