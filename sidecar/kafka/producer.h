#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "delta/record.h"
#include "kafka/options.h"

namespace graphsink::kafka {

// Writes to one topic, in order within each key, and partitions keys as Java's client does. One
// thread calls it. After any record has failed, every call returns that failure.
class Producer {
 public:
  struct Message {
    std::string_view key;
    std::optional<std::string_view> value;
    std::span<const Header> headers;
    // Names the record if it fails.
    int64_t line = 0;
  };

  static absl::StatusOr<std::unique_ptr<Producer>> Create(const Options& options,
                                                          const std::string& topic);
  virtual ~Producer() = default;

  // Copies the message. Blocks while too much is unacknowledged.
  virtual absl::Status Send(const Message& message) = 0;

  // Waits until the broker has answered for every record.
  virtual absl::Status Flush() = 0;

  [[nodiscard]] virtual int64_t acknowledged() const = 0;
};

}  // namespace graphsink::kafka
