#include "kafka/producer.h"

#include <array>
#include <bit>
#include <vector>

#include "absl/strings/str_cat.h"
#include "delta/delta_parser.h"
#include "kafka/client.h"

namespace graphsink::kafka {
namespace {

constexpr int kPollMs = 10;

Settings ProducerSettings() {
  return {
      // With librdkafka's own partitioner, a key would not land where Java's writers put it.
      {"partitioner", "murmur2_random"},
      {"enable.idempotence", "true"},
      {"compression.type", "lz4"},
      {"message.timeout.ms", "60000"},
      // The topic's own limit decides. A key can be as long as its value.
      {"message.max.bytes", absl::StrCat(4 * kMaxRecordBytes)},
      {"queue.buffering.max.kbytes", absl::StrCat(8 * kMaxRecordBytes >> 10)},
  };
}

class KafkaProducer final : public Producer {
 public:
  absl::Status Open(const Options& options, const std::string& topic) {
    absl::StatusOr<Conf> conf = Configure(options, ProducerSettings());
    if (conf.ok()) rd_kafka_conf_set_dr_msg_cb(conf->get(), OnDelivered);
    auto client = Client::Create(RD_KAFKA_PRODUCER, std::move(conf), this);
    if (!client.ok()) return client.status();
    client_ = *std::move(client);
    topic_.reset(rd_kafka_topic_new(client_->get(), topic.c_str(), nullptr));
    if (!topic_) return absl::InvalidArgumentError(rd_kafka_err2str(rd_kafka_last_error()));
    return absl::OkStatus();
  }

  absl::Status Send(const Message& message) override {
    // librdkafka copies the value, and does not write to it.
    void* value = message.value ? const_cast<char*>(message.value->data()) : nullptr;
    while (failure_.ok()) {
      Owned<rd_kafka_headers_t, rd_kafka_headers_destroy> headers(
          rd_kafka_headers_new(message.headers.size()));
      for (const auto& [name, text] : message.headers) {
        rd_kafka_header_add(headers.get(), name.data(), std::ssize(name), text.data(),
                            std::ssize(text));
      }
      const rd_kafka_resp_err_t error = rd_kafka_producev(
          client_->get(), RD_KAFKA_V_RKT(topic_.get()), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
          RD_KAFKA_V_KEY(message.key.data(), message.key.size()),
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
    rd_kafka_flush(client_->get(), -1);
    return failure_;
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

  void Fail(int64_t line, rd_kafka_resp_err_t error) {
    const bool too_large = error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE;
    failure_.Update(absl::UnavailableError(
        absl::StrCat("line ", line, " was not published: ", rd_kafka_err2str(error),
                     too_large ? "; raise the topic's max.message.bytes" : "")));
  }

  absl::Status failure_;
  int64_t acknowledged_ = 0;
  std::unique_ptr<Client> client_;
  Topic topic_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Producer>> Producer::Create(const Options& options,
                                                           const std::string& topic) {
  auto producer = std::make_unique<KafkaProducer>();
  if (absl::Status status = producer->Open(options, topic); !status.ok()) return status;
  return producer;
}

}  // namespace graphsink::kafka
