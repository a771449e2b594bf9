#include "verify/topics.h"

#include <utility>

#include "kafka/scan.h"

namespace graphsink::verify {

absl::StatusOr<Topics> Topics::Open(kafka::Options options, std::vector<std::string> names,
                                    std::unique_ptr<Decoder> decoder) {
  if (names.empty()) return absl::InvalidArgumentError("give --topic NAME");
  auto admin = kafka::Admin::Open(options, names);
  if (!admin.ok()) return admin.status();
  Topics topics;
  topics.options_ = std::move(options);
  topics.names_ = std::move(names);
  topics.admin_ = *std::move(admin);
  topics.decoder_ = std::move(decoder);
  return topics;
}

absl::Status Topics::Skip(const RecordName& record) {
  const absl::StatusOr<kafka::TopicInfo> info = admin_->Describe(record.partition.source);
  if (info.ok() && record.Fits(info->id)) {
    skipped_.emplace(record.partition, record.offset);
  }
  return info.status();
}

absl::StatusOr<Topics::Positions> Topics::Ends() {
  Positions ends;
  for (const std::string& name : names_) {
    const absl::StatusOr<kafka::TopicInfo> info = admin_->Describe(name);
    if (!info.ok()) return info.status();
    const auto offsets =
        kafka::AllOffsets(*admin_, name, info->partitions, kafka::Admin::Offset::kCommittedEnd);
    if (!offsets.ok()) return offsets.status();
    for (int32_t number = 0; number < info->partitions; ++number) {
      ends[{.source = name, .number = number}] = (*offsets)[number];
    }
  }
  return ends;
}

absl::Status Topics::Read(const Visit& visit) {
  const auto decode = [&](std::span<const Record> records) {
    for (const Record& record : records) {
      if (skipped_.contains(
              {{std::string(record.topic), record.partition}, record.position.offset}))
        continue;
      Chunk chunk;
      absl::Status status = decoder_->Decode({&record, 1}, chunk);
      if (!status.ok() && !absl::IsInvalidArgument(status)) return status;
      visit(record, status, chunk.deltas);
    }
    return absl::OkStatus();
  };
  // By default, a writer's transaction times out after one minute.
  constexpr std::chrono::minutes kPatience(2);
  absl::Status status;
  for (const std::string& name : names_) {
    std::vector<int64_t> from_the_start;
    if (status.ok())
      status = kafka::Scan(options_, *admin_, name, kPatience, from_the_start, decode);
  }
  return status;
}

}  // namespace graphsink::verify
