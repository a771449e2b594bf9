#include "core/backlog.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace graphsink {
namespace {

int64_t FirstOffset(const Slice& slice) {
  return slice.records().empty() ? slice.from().offset : slice.records().front().position.offset;
}

// How many of the slice's first records fit.
size_t CountFitting(const Slice& slice, const Room& room) {
  const size_t bytes_before = slice.chunk->WireBytesBefore(slice.begin);
  const size_t deltas_before = slice.chunk->DeltasBefore(slice.begin);
  const auto records = slice.records();
  const auto end = std::ranges::partition_point(records, [&](const Chunk::Entry& record) {
    return record.wire_bytes_end - bytes_before <= room.bytes &&
           record.deltas_end - deltas_before <= room.deltas;
  });
  const size_t fitting = std::min(static_cast<size_t>(end - records.begin()), room.records);
  return room.has_record ? fitting : std::max<size_t>(fitting, 1);
}

size_t CountBefore(const Slice& slice, int64_t offset) {
  const auto records = slice.records();
  const auto end = std::ranges::partition_point(
      records, [&](const Chunk::Entry& record) { return record.position.offset < offset; });
  return static_cast<size_t>(end - records.begin());
}

}  // namespace

void Backlog::Append(std::shared_ptr<const Chunk> chunk) {
  const size_t records = chunk->records.size();
  Count(slices_.emplace_back(Slice{.chunk = std::move(chunk), .begin = 0, .end = records}));
}

std::vector<Slice> Backlog::Take(Room& room, int64_t stop_offset) {
  std::vector<Slice> taken;
  while (!slices_.empty() && NextOffset() < stop_offset) {
    Slice& front = slices_.front();
    const size_t allowed = CountBefore(front, stop_offset);
    const size_t count = std::min(allowed, CountFitting(front, room));
    room.full |= count < allowed;
    if (count == 0 && allowed > 0) break;

    const Slice& slice = taken.emplace_back(
        Slice{.chunk = front.chunk, .begin = front.begin, .end = front.begin + count});
    Discount(slice);
    room.bytes -= std::min(room.bytes, slice.wire_bytes());
    room.deltas -= std::min(room.deltas, slice.deltas().size());
    room.records -= std::min(room.records, count);
    room.has_record |= count > 0;

    front.begin += count;
    if (front.begin < front.end) break;
    slices_.pop_front();
  }
  return taken;
}

void Backlog::PutBack(std::span<const Slice> slices) {
  for (const Slice& slice : slices | std::views::reverse) Count(slices_.emplace_front(slice));
}

void Backlog::DropFrom(int64_t offset) {
  for (; !slices_.empty() && slices_.back().from().offset >= offset; slices_.pop_back()) {
    Discount(slices_.back());
  }
}

void Backlog::Clear() { *this = {}; }

int64_t Backlog::NextOffset() const { return FirstOffset(slices_.front()); }

std::optional<int64_t> Backlog::OldestTimestampMs() const {
  for (const Slice& slice : slices_) {
    if (!slice.records().empty()) return slice.records().front().timestamp_ms;
  }
  return std::nullopt;
}

void Backlog::Count(const Slice& slice) {
  wire_bytes_ += slice.wire_bytes();
  deltas_ += slice.deltas().size();
}

void Backlog::Discount(const Slice& slice) {
  wire_bytes_ -= slice.wire_bytes();
  deltas_ -= slice.deltas().size();
}

}  // namespace graphsink
