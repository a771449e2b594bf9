#include "sources/log_check.h"

// Each record is hashed, and a call would take longer than the hash.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

namespace graphsink {
namespace {

// How many offsets before a last record that is gone are searched for one of a later leader.
constexpr int64_t kLookBack = 1000;

// A stored format. It leaves the value's bytes out, which would slow the reading.
uint16_t DigestOf(const Record& record) {
  const std::string_view key = record.key.value_or("");
  const uint64_t seed = static_cast<uint64_t>(record.timestamp_ms) ^ (record.value.size() << 42);
  return static_cast<uint16_t>(XXH3_64bits_withSeed(key.data(), key.size(), seed));
}

}  // namespace

Position MarkRecords(Position from, const kafka::Fetched& fetched, int64_t to) {
  TopicMark mark = TopicMark::Of(from);
  for (size_t i = 0; i < fetched.records.size(); ++i) {
    Record& record = fetched.records[i];
    record.position = mark.At(record.position.offset);
    mark.last = {.offset = record.position.offset,
                 .leader_epoch = fetched.leader_epochs[i],
                 .digest = DigestOf(record)};
  }
  return to == from.offset ? from : mark.At(to);
}

LogCheck::Verdict LogCheck::Read(kafka::Fetched& fetched) {
  const bool knows_epoch = last_.leader_epoch != TopicMark::kUnknownEpoch;
  size_t before = 0;
  for (const Record& record : fetched.records) {
    const int64_t offset = record.position.offset;
    if (offset >= position_) break;
    if (offset == last_.offset) {
      if (DigestOf(record) != last_.digest) return Verdict::kOtherLog;
      may_look_further_ = false;
    }
    // Within one log, leaders' epochs only rise.
    if (offset < last_.offset && fetched.leader_epochs[before] > last_.leader_epoch) {
      return Verdict::kOtherLog;
    }
    ++before;
  }
  fetched.records = fetched.records.subspan(before);
  fetched.leader_epochs = fetched.leader_epochs.subspan(before);

  const bool at_end = fetched.then == kafka::Fetched::Then::kEnd;
  const bool reached = !fetched.records.empty() || (at_end && fetched.end_offset >= position_);
  if (!reached) return Verdict::kReadOn;
  if (!may_look_further_ || !knows_epoch) return Verdict::kSameLog;
  StartAt(std::max<int64_t>(0, last_.offset - kLookBack));
  return Verdict::kLookFurtherBack;
}

}  // namespace graphsink
