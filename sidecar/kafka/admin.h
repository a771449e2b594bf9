#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kafka/options.h"

namespace graphsink::kafka {

class Client;

inline constexpr const char* kCleanupPolicy = "cleanup.policy";

struct TopicInfo {
  // Changes when the topic is re-created, unless the broker is too old to have topic ids.
  std::string id;
  int32_t partitions = 0;
};

// Asks about topics, and changes them. Any thread may call it. Each call blocks for a few seconds
// at most, and an error's message says what to do: UNAVAILABLE means that no broker answered, and
// NOT_FOUND that the topic does not exist.
class Admin {
 public:
  enum class Offset : uint8_t { kStart, kCommittedEnd, kEnd };

  // Fails only if the options, or the names of the topics that it is for, are wrong.
  static absl::StatusOr<std::unique_ptr<Admin>> Open(const Options& options,
                                                     const std::vector<std::string>& topics);
  ~Admin();

  absl::StatusOr<TopicInfo> Describe(const std::string& topic);

  // For each of the partitions [0, count), if its leader answered.
  absl::StatusOr<std::vector<std::optional<int64_t>>> Offsets(const std::string& topic,
                                                              int32_t count, Offset which);

  absl::StatusOr<std::string> Setting(const std::string& topic, std::string_view name);

  // ALREADY_EXISTS if it does. A replication factor of -1 is the broker's default.
  absl::Status CreateCompacted(const std::string& topic, int32_t partitions, int32_t replication);
  absl::Status MakeCompacted(const std::string& topic);

  // Makes running and later calls fail at once.
  void Cancel() { cancelled_ = true; }
  [[nodiscard]] bool cancelled() const { return cancelled_; }

 private:
  class Request;

  explicit Admin(std::unique_ptr<Client> client);
  [[nodiscard]] absl::Status TopicError(const std::string& topic, int code, const char* text) const;

  const std::unique_ptr<Client> client_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace graphsink::kafka
