#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "delta/record.h"
#include "kafka/fetch_size.h"
#include "kafka/options.h"

namespace graphsink::kafka {

// Consecutive records of one partition, and what came after them.
struct Fetched {
  enum class Then : uint8_t {
    kMore,
    // The partition's committed end, at `end_offset`.
    kEnd,
    // The position is not in the log.
    kOutOfRange,
    // The log was cut back below the position, and may have grown again.
    kTruncated,
    // `error` says what. librdkafka may skip what it could not read, so do not read on.
    kError,
  };

  std::string_view topic;
  int32_t partition = 0;
  // Their marks are 0.
  std::span<Record> records;
  // Of the leader that wrote each record. -1 if the broker does not say.
  std::span<const int32_t> leader_epochs;
  Then then = Then::kMore;
  int64_t end_offset = 0;
  std::string_view error;
};

// Reads the partitions that it is told to, in no group. One thread calls all but Wake.
class Consumer {
 public:
  // `fetch_bytes` is the most to ask a broker for at a time.
  static absl::StatusOr<std::unique_ptr<Consumer>> Create(const Options& options,
                                                          size_t fetch_bytes);
  virtual ~Consumer() = default;

  // Nothing fetched before either of these is handed over after it. Do not call them within Poll.
  virtual void Start(const std::string& topic, int32_t partition, int64_t offset) = 0;
  virtual void Stop(const std::string& topic, int32_t partition) = 0;

  struct Polled {
    // Since the last call.
    FetchSize::Traffic traffic;
    std::chrono::steady_clock::duration waited{};
  };

  // Waits at most `longest`, and hands over what there is.
  virtual Polled Poll(std::chrono::milliseconds longest,
                      const std::function<void(const Fetched&)>& handle) = 0;

  // Whether it has connected to a broker after losing one. That may have been restored meanwhile,
  // which librdkafka does not notice. It is true before any record comes that way.
  [[nodiscard]] virtual bool reconnected() const = 0;

  // Ends the wait of the running Poll, or of the next.
  virtual void Wake() = 0;
};

}  // namespace graphsink::kafka
