#include "pipeline/fix_finder.h"

namespace graphsink {
namespace {

// For each partition. Records past it get a search of their own when their turn comes.
constexpr size_t kMostTrackedBytes = size_t{4} << 20;
constexpr size_t kEntryOverheadBytes = 100;

}  // namespace

Findings FixFinder::Read(const Delivery& delivery) {
  const ReadOrder& order = *delivery.order;
  Search& search = searches_[order.partition];
  if (search.epoch != order.epoch) search = {.epoch = order.epoch};
  Findings findings{.partition = order.partition,
                    .epoch = order.epoch,
                    .read_to = delivery.to.offset,
                    .failed = delivery.fault.has_value()};
  Chunk chunk;
  for (const Record& record : delivery.records) {
    if (!record.key || record.value.empty()) continue;
    const bool valid = decoder_->Decode({&record, 1}, chunk).ok();
    if (valid) Resolve(record, search, findings);
    if (!valid || order.notes_valid) Note(record, valid, search);
  }
  findings.tracked_to = search.full_at.value_or(findings.read_to);
  return findings;
}

void FixFinder::Note(const Record& record, bool valid, Search& search) {
  const int64_t offset = record.position.offset;
  if (search.bytes > kMostTrackedBytes && !search.full_at) search.full_at = offset;
  if (search.full_at) return;
  search.waiting[*record.key].push_back({.offset = offset, .valid = valid});
  search.bytes += record.key->size() + kEntryOverheadBytes;
}

void FixFinder::Resolve(const Record& fix, Search& search, Findings& findings) {
  const auto found = search.waiting.find(*fix.key);
  if (found == search.waiting.end()) return;
  for (const auto [offset, valid] : found->second) {
    (valid ? findings.replaced : findings.superseded).emplace_back(offset, fix.position.offset);
  }
  search.waiting.erase(found);
}

}  // namespace graphsink
