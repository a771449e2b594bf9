#include "tools/publish.h"

#include <chrono>
#include <thread>

#include "absl/strings/str_cat.h"
#include "delta/delta_json.h"
#include "delta/printable.h"
#include "kafka/admin.h"
#include "kafka/producer.h"
#include "sources/line_reader.h"
#include "tools/validate.h"

namespace graphsink {
namespace {

absl::Status Send(kafka::Producer& producer, const Record& record, const Delta* delta) {
  const int64_t line = record.position.offset + 1;
  if (delta == nullptr) {
    // A compacted topic takes no record without a key, and one with neither says nothing.
    return record.key ? producer.Send({.key = record.key, .line = line}) : absl::OkStatus();
  }
  const Envelope envelope(*delta);
  const auto headers = envelope.headers();
  return producer.Send(
      {.key = envelope.key(), .value = record.value, .headers = headers, .line = line});
}

absl::Status BadLines(int64_t count, std::string_view outcome) {
  return absl::FailedPreconditionError(
      absl::StrCat(count, count == 1 ? " line is" : " lines are", " bad, so ", outcome));
}

}  // namespace

absl::StatusOr<int64_t> Publish(const std::string& path, const kafka::Options& options,
                                const std::string& topic, std::ostream& report) {
  const auto admin = kafka::Admin::Open(options, {topic});
  if (!admin.ok()) return admin.status();
  if (!IsStream(path)) {
    const absl::StatusOr<LineCounts> counts = Validate(path, report);
    if (!counts.ok()) return counts.status();
    if (counts->bad > 0) return BadLines(counts->bad, "nothing was published");
  }
  if (const auto info = (*admin)->Describe(topic); !info.ok()) return info.status();
  const auto created = kafka::Producer::Create(
      options, {.topic = topic, .most_batch_bytes = kafka::MostBatchBytes(**admin, topic)});
  if (!created.ok()) return created.status();
  kafka::Producer& producer = **created;

  const absl::StatusOr<LineCounts> counts = Validate(
      path, report,
      [&](const Record& record, const Delta* delta) { return Send(producer, record, delta); });
  absl::Status status = producer.Flush();
  status.Update(counts.status());
  const std::string outcome = absl::StrCat(producer.acknowledged(), " records were published");
  if (!status.ok()) return absl::AbortedError(absl::StrCat(status.message(), "; ", outcome));
  if (counts->bad > 0) return BadLines(counts->bad, absl::StrCat("only the first ", outcome));
  return producer.acknowledged();
}

absl::StatusOr<std::string> DeclareTopic(const kafka::Options& options, const std::string& topic,
                                         TopicShape shape) {
  constexpr int32_t kDefaultPartitions = 8;
  const auto opened = kafka::Admin::Open(options, {topic});
  if (!opened.ok()) return opened.status();
  kafka::Admin& admin = **opened;

  std::string_view done = "was created, compacted";
  absl::Status status = admin.CreateCompacted(
      topic, shape.partitions > 0 ? shape.partitions : kDefaultPartitions, shape.replication);
  if (absl::IsAlreadyExists(status)) {
    const bool compacted = admin.Setting(topic, kafka::kCleanupPolicy).value_or("") == "compact";
    done = compacted ? "is compacted already" : "is now compacted";
    status = compacted ? absl::OkStatus() : admin.MakeCompacted(topic);
  }
  if (!status.ok()) return status;

  // Brokers hear of a change a moment after it is accepted, and the next command relies on it.
  constexpr int kTries = 100;
  for (int i = 0;
       i < kTries && admin.Setting(topic, kafka::kCleanupPolicy).value_or("") != "compact"; ++i) {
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
