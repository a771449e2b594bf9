#include "stores/dead_letter_topic.h"

#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "kafka/admin.h"
#include "kafka/producer.h"

namespace graphsink {
namespace {

// The reader's other partitions wait meanwhile.
constexpr Duration kTimeout = std::chrono::seconds(10);

class DeadLetterTopic final : public DeadLetters {
 public:
  DeadLetterTopic(kafka::Options options, std::string topic, std::string sink_name,
                  std::unique_ptr<kafka::Admin> admin)
      : options_(std::move(options)),
        topic_(std::move(topic)),
        sink_name_(std::move(sink_name)),
        admin_(std::move(admin)) {}

  absl::Status Write(const RecordName& name, const Record& record,
                     std::string_view reason) override {
    std::vector<Header> headers(record.headers.begin(), record.headers.end());
    headers.push_back({.name = "graphsink-sink", .value = sink_name_});
    headers.push_back({.name = "graphsink-reason", .value = reason});
    if (record.key) headers.push_back({.name = "graphsink-key", .value = *record.key});
    const std::string key = name.Text();

    const std::scoped_lock lock(mutex_);
    absl::Status status = producer_ ? absl::OkStatus() : Open();
    if (status.ok()) {
      // A null value would delete the letter from a compacted topic, and an empty one does not.
      status = producer_->Send(
          {.key = key, .value = record.value.empty() ? "" : record.value, .headers = headers});
    }
    if (status.ok()) status = producer_->Flush();
    if (!status.ok()) producer_.reset();
    return status;
  }

  void Cancel() override {
    cancelled_ = true;
    admin_->Cancel();
  }

 private:
  absl::Status Open() {
    // A producer would take long to say that the topic is missing.
    if (const auto topic = admin_->Describe(topic_); !topic.ok()) return topic.status();
    auto producer = kafka::Producer::Create(
        options_, {.topic = topic_, .timeout = kTimeout, .cancelled = &cancelled_});
    if (!producer.ok()) return producer.status();
    producer_ = *std::move(producer);
    return absl::OkStatus();
  }

  const kafka::Options options_;
  const std::string topic_;
  const std::string sink_name_;
  const std::unique_ptr<kafka::Admin> admin_;
  std::atomic<bool> cancelled_ = false;

  std::mutex mutex_;
  std::unique_ptr<kafka::Producer> producer_;  // Guarded by mutex_.
};

}  // namespace

absl::StatusOr<std::unique_ptr<DeadLetters>> OpenDeadLetterTopic(kafka::Options options,
                                                                 std::string topic,
                                                                 std::string sink_name) {
  auto admin = kafka::Admin::Open(options, {topic});
  if (!admin.ok()) return admin.status();
  return std::make_unique<DeadLetterTopic>(std::move(options), std::move(topic),
                                           std::move(sink_name), *std::move(admin));
}

}  // namespace graphsink
