#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/backoff.h"
#include "delta/record.h"
#include "kafka/admin.h"
#include "kafka/offsets.h"
#include "kafka/options.h"

namespace graphsink::kafka {

inline constexpr int64_t kUsualMostBatchBytes = 1 << 20;

struct ProducerOptions {
  std::string topic;
  // How long a record, or a transaction's step, may take.
  Duration timeout = std::chrono::seconds(60);
  // The topic's max.message.bytes, which the broker applies to a whole batch.
  int64_t most_batch_bytes = kUsualMostBatchBytes;
  // If set, it writes in transactions under this id, which are also this group's.
  std::string transactional_id;
  // While this is true, calls fail at once. It must outlive the producer.
  const std::atomic<bool>* cancelled = nullptr;
};

// For ProducerOptions. The usual value if the broker does not say.
int64_t MostBatchBytes(Admin& admin, const std::string& topic);

// Writes to one topic, in order within each key, and partitions keys as Java's client does. One
// thread calls it. After any record has failed, every call but Abort returns that failure:
// INVALID_ARGUMENT if the topic can never take the record, and ALREADY_EXISTS if a later producer
// has taken over the transactional id.
class Producer {
 public:
  struct Message {
    std::optional<std::string_view> key;
    std::optional<std::string_view> value;
    std::span<const Header> headers;
    // If not 0, names the record if it fails.
    int64_t line = 0;
  };

  // With a transactional id, it ends the transaction of that id's earlier producer, and shuts that
  // producer out.
  static absl::StatusOr<std::unique_ptr<Producer>> Create(const Options& options,
                                                          ProducerOptions own);
  virtual ~Producer() = default;

  // Copies the message. Blocks while too much is unacknowledged.
  virtual absl::Status Send(const Message& message) = 0;

  // Waits until the broker has answered for every record.
  virtual absl::Status Flush() = 0;

  // A transaction makes its records and its offsets visible together, or not at all. If Abort
  // fails, which it was is unknown, and the producer is of no more use.
  virtual absl::Status Begin() = 0;
  virtual absl::Status Commit(const GroupOffsets& offsets) = 0;
  virtual absl::Status Abort() = 0;

  [[nodiscard]] virtual int64_t acknowledged() const = 0;
};

}  // namespace graphsink::kafka
