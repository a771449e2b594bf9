#include "tools/publish.h"

#include "absl/strings/str_cat.h"
#include "delta/delta_json.h"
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

}  // namespace graphsink
