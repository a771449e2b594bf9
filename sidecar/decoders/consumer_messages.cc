#include "decoders/consumer_messages.h"

#include <simdjson.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "delta/message.h"

namespace graphsink {
namespace {

constexpr std::string_view kSubject = "ce-subject";

std::string_view SubjectOf(const Record& record) {
  std::string_view subject = record.key.value_or("");
  for (const Header& header : record.headers) {
    if (header.name == kSubject) subject = header.value;
  }
  return simdjson::validate_utf8(subject) ? subject : "";
}

Message MessageOf(const v1::ProducedMessage& produced, const Record& record) {
  const std::string_view subject = SubjectOf(record);
  Message message{.key = subject.empty() ? record.key : subject};
  if (produced.has_key()) message.key = produced.key();
  if (produced.has_value()) message.value = produced.value();
  for (const v1::Header& header : produced.headers()) {
    message.headers.push_back({.name = header.name(), .value = header.value()});
  }
  if (!subject.empty() && !std::ranges::contains(message.headers, kSubject, &Header::name)) {
    message.headers.push_back({.name = kSubject, .value = subject});
  }
  return message;
}

// What is wrong with a product is the consumer's fault, and never blames the record.
absl::Status AddProducts(const Record& record, const v1::ConsumeResult& result, bool publishes,
                         DeltaParser& parser, Chunk& chunk) {
  constexpr size_t kFramingBytes = Delta().WireBytes();
  const size_t products = result.deltas_size() + result.messages_size();
  if (result.ByteSizeLong() + products * kFramingBytes > kMaxRecordBytes) {
    return absl::InternalError("the consumer produces more than the limit of 16 MiB for it");
  }
  if (!result.messages().empty() && !publishes) {
    return absl::InternalError(
        "the consumer produces a message that is not a graph element, which only --store "
        "topic:NAME takes");
  }
  for (const std::string& value : result.deltas()) {
    const absl::Status parsed =
        parser.Parse(chunk.text.Copy(value), chunk.text, chunk.deltas.emplace_back());
    if (parsed.ok()) continue;
    return absl::InternalError(
        absl::StrCat("the consumer produces a delta that breaks a rule: ", parsed.message()));
  }
  for (const v1::ProducedMessage& produced : result.messages()) {
    chunk.deltas.push_back(PackMessage(MessageOf(produced, record), chunk.text));
  }
  return absl::OkStatus();
}

}  // namespace

void FillRequest(std::span<const Record> records, v1::ConsumeRequest& request) {
  request.Clear();
  request.set_topic(records.front().topic);
  request.set_partition(records.front().partition);
  for (const Record& record : records) {
    v1::ConsumedRecord& added = *request.add_records();
    if (record.key) added.set_key(*record.key);
    added.set_value(record.value);
    added.set_subject(SubjectOf(record));
    added.set_offset(record.position.offset);
    added.set_timestamp_ms(std::max<int64_t>(record.timestamp_ms, 0));
    for (const Header& header : record.headers) {
      if (!simdjson::validate_utf8(header.name)) continue;
      v1::Header& copy = *added.add_headers();
      copy.set_name(header.name);
      copy.set_value(header.value);
    }
  }
}

absl::Status AddResult(const Record& record, const v1::ConsumeResult& result, bool publishes,
                       DeltaParser& parser, Chunk& chunk) {
  switch (result.outcome()) {
    case v1::OUTCOME_PRODUCE:
      break;
    case v1::OUTCOME_DONE:
    case v1::OUTCOME_IGNORE:
      if (result.deltas().empty() && result.messages().empty()) break;
      return absl::InternalError("the consumer produces something without OUTCOME_PRODUCE");
    case v1::OUTCOME_REJECTED:
      return absl::InvalidArgumentError(absl::StrCat("the consumer rejects it: ", result.reason()));
    case v1::OUTCOME_FAILED:
      return absl::InternalError(absl::StrCat("the consumer fails on it: ", result.reason()));
    default:
      return absl::InternalError("the consumer's result for it has no outcome");
  }
  const size_t before = chunk.deltas.size();
  if (absl::Status status = AddProducts(record, result, publishes, parser, chunk); !status.ok()) {
    chunk.deltas.resize(before);
    return status;
  }
  chunk.EndRecord(record.position, record.timestamp_ms,
                  result.outcome() == v1::OUTCOME_IGNORE ? Fate::kPassedOver : Fate::kDone);
  return absl::OkStatus();
}

}  // namespace graphsink
