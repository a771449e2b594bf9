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
    // The first may be valid, and rejected by the store.
    const bool bad = record.position == order.from || !decoder_->Decode({&record, 1}, chunk).ok();
    Note(record, bad, search, findings);
  }
  findings.tracked_to = search.full_at.value_or(findings.read_to);
  return findings;
}

void FixFinder::Note(const Record& record, bool bad, Search& search, Findings& findings) {
  const int64_t offset = record.position.offset;
  if (bad) {
    if (search.bytes > kMostTrackedBytes && !search.full_at) search.full_at = offset;
    if (search.full_at) return;
    search.waiting[*record.key].push_back(offset);
    search.bytes += record.key->size() + kEntryOverheadBytes;
  } else if (const auto found = search.waiting.find(*record.key); found != search.waiting.end()) {
    for (const int64_t superseded : found->second) {
      findings.superseded.emplace_back(superseded, offset);
    }
    search.waiting.erase(found);
  }
}

}  // namespace graphsink
