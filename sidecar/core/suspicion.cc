#include "core/suspicion.h"

#include <algorithm>
#include <limits>

namespace graphsink {

bool Suspicion::Narrow(std::span<const Slice> slices, bool alone, bool crashed) {
  size_t records = 0;
  int64_t from = slices.front().from().offset;
  int64_t until = slices.back().to().offset;
  for (const Slice& slice : slices) {
    if (slice.records().empty()) continue;
    if (records == 0) from = slice.records().front().position.offset;
    until = slice.records().back().position.offset + 1;
    records += slice.records().size();
  }
  const bool found = alone && records <= 1;
  if (from != from_) crashes_ = 0;
  crashes_ = found && crashed ? crashes_ + 1 : 0;
  from_ = from;
  until_ = until;
  batch_records_ = std::max<size_t>(1, alone ? (records + 1) / 2 : records);
  ++failures_;
  return found;
}

void Suspicion::Acquit(int64_t offset) {
  if (offset >= until_) {
    *this = {};
  } else {
    from_ = std::max(from_, offset);
  }
}

int64_t Suspicion::Boundary(int64_t offset) const {
  if (offset < from_) return from_;
  return offset < until_ ? until_ : std::numeric_limits<int64_t>::max();
}

}  // namespace graphsink
