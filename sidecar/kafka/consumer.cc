#include "kafka/consumer.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kafka/client.h"

namespace graphsink::kafka {
namespace {

// A run's text should stay in the cache until it is decoded.
constexpr size_t kMostRunBytes = size_t{256} << 10;
constexpr size_t kMostMessagesAPoll = 1024;
// About what librdkafka keeps for a message and its headers, beside the key and the value.
constexpr size_t kMessageOverheadBytes = 450;

Settings ConsumerSettings(size_t fetch_bytes) {
  const std::string fetch = absl::StrCat(fetch_bytes);
  return {
      // Only `error` reports removed records. The others skip them silently.
      {"auto.offset.reset", "error"},
      {"enable.auto.commit", "false"},
      {"enable.auto.offset.store", "false"},
      {"enable.partition.eof", "true"},
      {"isolation.level", "read_committed"},
      {"check.crcs", "true"},
      // By default a full queue stops fetching for a second.
      {"fetch.queue.backoff.ms", "1"},
      // A broker has one fetch in flight, so an idle partition's wait delays a busy one's records.
      {"fetch.wait.max.ms", "25"},
      {"fetch.max.bytes", fetch},
      {"max.partition.fetch.bytes", fetch},
      // A short queue is still in the cache when it is read.
      {"queued.max.messages.kbytes", absl::StrCat(fetch_bytes >> 10)},
      {"queued.min.messages", absl::StrCat(fetch_bytes / kMessageOverheadBytes)},
  };
}

// In place, since copying a record just after filling it would stall on those writes.
void Fill(Record& record, const rd_kafka_message_t& message, std::string_view topic) {
  record.position.offset = message.offset;
  record.timestamp_ms = rd_kafka_message_timestamp(&message, nullptr);
  if (message.key != nullptr) record.key.emplace(static_cast<char*>(message.key), message.key_len);
  record.value = {static_cast<const char*>(message.payload), message.len};
  record.topic = topic;
  record.partition = message.partition;
}

// librdkafka's thread read it, perhaps on another core.
void PrefetchText(const rd_kafka_message_t& message) {
  constexpr size_t kLine = 64;
  constexpr size_t kMostBytes = 4 * kLine;
  __builtin_prefetch(message.key);
  for (size_t at = 0; at < std::min(message.len, kMostBytes); at += kLine) {
    __builtin_prefetch(static_cast<const char*>(message.payload) + at);
  }
}

std::span<const Header> HeadersOf(const rd_kafka_message_t& message, std::vector<Header>& all) {
  all.clear();
  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(&message, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR) return all;
  const char* name = nullptr;
  const void* value = nullptr;
  size_t size = 0;
  while (rd_kafka_header_get_all(headers, all.size(), &name, &value, &size) == 0) {
    all.push_back({.name = name, .value = {static_cast<const char*>(value), size}});
  }
  return all;
}

Fetched::Then EndingOf(rd_kafka_resp_err_t error) {
  switch (error) {
    case RD_KAFKA_RESP_ERR__PARTITION_EOF:
      return Fetched::Then::kEnd;
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
      return Fetched::Then::kOutOfRange;
    case RD_KAFKA_RESP_ERR__LOG_TRUNCATION:
      return Fetched::Then::kTruncated;
    default:
      return Fetched::Then::kError;
  }
}

// librdkafka's simple consumer is the one that needs no group, and so no right to one.
class SimpleConsumer final : public Consumer {
 public:
  absl::Status Open(Options options, size_t fetch_bytes) {
    if (options.read_headers) headers_.resize(kMostMessagesAPoll);
    sizable_ = std::min(fetch_bytes, size_t{8} << 10);
    // A consumer uses this only as a floor for fetch.max.bytes. A larger record still comes.
    options.settings.emplace_back("message.max.bytes", "1000");
    absl::StatusOr<Conf> conf = Configure(options, ConsumerSettings(fetch_bytes));
    if (conf.ok()) rd_kafka_conf_interceptor_add_on_new(conf->get(), "graphsink", OnNew, this);
    auto client = Client::Create(RD_KAFKA_CONSUMER, std::move(conf));
    if (!client.ok()) return client.status();
    client_ = *std::move(client);
    queue_.reset(rd_kafka_queue_new(client_->get()));
    return absl::OkStatus();
  }

  ~SimpleConsumer() override {
    for (const auto& [name, topic] : topics_) {
      for (const int32_t partition : topic.started) {
        rd_kafka_consume_stop(topic.handle.get(), partition);
      }
    }
  }

  void Start(const std::string& name, int32_t partition, int64_t offset) override {
    Stop(name, partition);
    OpenTopic& topic = topics_[name];
    if (!topic.handle)
      topic.handle.reset(rd_kafka_topic_new(client_->get(), name.c_str(), nullptr));
    if (partition >= topic.partitions) LearnPartitions(topic);
    rd_kafka_consume_start_queue(topic.handle.get(), partition, offset, queue_.get());
    topic.started.insert(partition);
  }

  void Stop(const std::string& name, int32_t partition) override {
    const auto topic = topics_.find(name);
    if (topic == topics_.end() || topic->second.started.erase(partition) == 0) return;
    rd_kafka_consume_stop(topic->second.handle.get(), partition);
  }

  Polled Poll(std::chrono::milliseconds longest,
              const std::function<void(const Fetched&)>& handle) override {
    // The batch call waits out its timeout unless it fills up, so it is never given one.
    size_t count = Drain(0);
    Polled polled;
    if (count == 0) {
      const Instant began = Clock::now();
      messages_[0] = rd_kafka_consume_queue(queue_.get(), static_cast<int>(longest.count()));
      polled.waited = Clock::now() - began;
      if (messages_[0] != nullptr) count = Drain(1);
    }
    polled.traffic = {.wire_bytes = wire_bytes_.exchange(0),
                      .sizable_wire_bytes = sizable_wire_bytes_.exchange(0),
                      .memory_bytes = count * kMessageOverheadBytes};
    for (auto rest = std::span(messages_).first(count); !rest.empty();) {
      const size_t used = HandleRun(rest, handle, polled.traffic.memory_bytes);
      std::ranges::for_each(rest.first(used), rd_kafka_message_destroy);
      rest = rest.subspan(used);
    }
    return polled;
  }

  [[nodiscard]] bool reconnected() const override { return client_->connections().reconnected(); }

  void Wake() override { rd_kafka_queue_yield(queue_.get()); }

 private:
  struct OpenTopic {
    Topic handle;
    int32_t partitions = 0;
    std::set<int32_t> started;
  };

  // Returns how many messages there are now.
  size_t Drain(size_t had) {
    const ssize_t count =
        rd_kafka_consume_batch_queue(queue_.get(), 0, &messages_[had], messages_.size() - had);
    return had + std::max<ssize_t>(count, 0);
  }

  // Hands over the first run of `messages`, and returns how many it had.
  size_t HandleRun(std::span<rd_kafka_message_t*> messages,
                   const std::function<void(const Fetched&)>& handle, size_t& memory_bytes) {
    const rd_kafka_message_t& first = *messages.front();
    // An error that belongs to no partition is about a connection, which Admin reports.
    if (first.rkt == nullptr) return 1;
    Fetched fetched{.topic = rd_kafka_topic_name(first.rkt), .partition = first.partition};
    records_.clear();
    size_t bytes = 0;
    for (const rd_kafka_message_t* message : messages) {
      if (message->rkt != first.rkt || message->partition != first.partition) break;
      if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
        fetched.then = EndingOf(message->err);
        fetched.end_offset = message->offset;
        fetched.error = rd_kafka_message_errstr(message);
        break;
      }
      leader_epochs_[records_.size()] = rd_kafka_message_leader_epoch(message);
      PrefetchText(*message);
      Fill(records_.emplace_back(), *message, fetched.topic);
      if (!headers_.empty()) {
        records_.back().headers = HeadersOf(*message, headers_[records_.size() - 1]);
      }
      bytes += message->len + message->key_len;
      if (bytes >= kMostRunBytes) break;
    }
    memory_bytes += bytes;
    fetched.records = records_;
    fetched.leader_epochs = std::span(leader_epochs_).first(records_.size());
    handle(fetched);
    return records_.size() + (fetched.then == Fetched::Then::kMore ? 0 : 1);
  }

  // Otherwise a partition that was just added is unknown until librdkafka next asks by itself.
  void LearnPartitions(OpenTopic& topic) {
    constexpr int kTimeoutMs = 500;
    const Metadata answer = client_->AskMetadata(topic.handle.get(), kTimeoutMs);
    if (answer && answer->topic_cnt == 1) topic.partitions = answer->topics[0].partition_cnt;
  }

  static rd_kafka_resp_err_t OnNew(rd_kafka_t* handle, const rd_kafka_conf_t* /*conf*/, void* self,
                                   char* /*error*/, size_t /*error_size*/) {
    return rd_kafka_interceptor_add_on_response_received(handle, "graphsink", OnResponse, self);
  }

  static rd_kafka_resp_err_t OnResponse(rd_kafka_t* /*handle*/, int /*socket*/,
                                        const char* /*broker*/, int32_t /*broker_id*/,
                                        int16_t api_key, int16_t /*api_version*/,
                                        int32_t /*correlation_id*/, size_t size, int64_t /*rtt*/,
                                        rd_kafka_resp_err_t /*error*/, void* self) {
    constexpr int16_t kFetch = 1;
    auto& consumer = *static_cast<SimpleConsumer*>(self);
    if (api_key == kFetch) consumer.wire_bytes_ += size;
    if (api_key == kFetch && size >= consumer.sizable_) consumer.sizable_wire_bytes_ += size;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  }

  size_t sizable_ = 0;
  std::atomic<size_t> wire_bytes_ = 0;
  std::atomic<size_t> sizable_wire_bytes_ = 0;

  std::unique_ptr<Client> client_;
  Queue queue_;
  std::map<std::string, OpenTopic> topics_;
  std::vector<rd_kafka_message_t*> messages_{kMostMessagesAPoll};
  std::vector<Record> records_;
  std::array<int32_t, kMostMessagesAPoll> leader_epochs_{};
  // Each record's, if they are read.
  std::vector<std::vector<Header>> headers_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Consumer>> Consumer::Create(const Options& options,
                                                           size_t fetch_bytes) {
  auto consumer = std::make_unique<SimpleConsumer>();
  if (absl::Status status = consumer->Open(options, fetch_bytes); !status.ok()) return status;
  return consumer;
}

}  // namespace graphsink::kafka
