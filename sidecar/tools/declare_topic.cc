#include "tools/declare_topic.h"

#include <chrono>
#include <thread>

#include "absl/strings/str_cat.h"
#include "delta/printable.h"
#include "kafka/admin.h"

namespace graphsink {

absl::StatusOr<std::string> DeclareTopic(const kafka::Options& options, const std::string& topic,
                                         TopicShape shape) {
  constexpr int32_t kDefaultPartitions = 8;
  const auto opened = kafka::Admin::Open(options, {topic});
  if (!opened.ok()) return opened.status();
  kafka::Admin& admin = **opened;
  const auto is_compacted = [&] {
    return admin.Setting(topic, kafka::kCleanupPolicy).value_or("") == "compact";
  };

  std::string_view done = "was created, compacted";
  absl::Status status = admin.CreateCompacted(
      topic, shape.partitions > 0 ? shape.partitions : kDefaultPartitions, shape.replication);
  if (absl::IsAlreadyExists(status)) {
    const bool compacted = is_compacted();
    done = compacted ? "is compacted already" : "is now compacted";
    status = compacted ? absl::OkStatus() : admin.MakeCompacted(topic);
  }
  if (!status.ok()) return status;

  // Brokers hear of a change a moment after it is accepted, and the next command relies on it.
  constexpr int kTries = 100;
  for (int i = 0; i < kTries && !is_compacted(); ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  const absl::StatusOr<kafka::TopicInfo> info = admin.Describe(topic);
  if (!info.ok()) return info.status();
  const bool differs = shape.partitions > 0 && shape.partitions != info->partitions;
  return absl::StrCat("topic ", Quoted(topic), " ", done, ", with ", info->partitions,
                      " partitions",
                      differs ? " (not changed, since that would move keys between them)" : "");
}

}  // namespace graphsink
