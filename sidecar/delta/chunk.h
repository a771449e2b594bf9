#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "delta/counts.h"
#include "delta/delta.h"
#include "delta/record.h"
#include "delta/text_arena.h"

namespace graphsink {

// Decoded records that cover [from, to) of one partition. It is immutable once it is shared.
struct Chunk {
  struct Entry {
    // Just before the record.
    Position position;
    int64_t timestamp_ms = 0;
    // Running totals, this record included.
    uint32_t wire_bytes_end = 0;
    uint32_t deltas_end = 0;
    // If it has no deltas.
    Fate fate = Fate::kPassedOver;
    // How many went to the dead-letter topic, up to this one.
    int dead_letters_in_a_row = 0;
  };

  // Closes a record. Its deltas are those that were added since the previous one.
  void EndRecord(Position position, int64_t timestamp_ms, Fate fate = Fate::kPassedOver) {
    size_t wire_bytes = WireBytesBefore(records.size());
    for (size_t i = DeltasBefore(records.size()); i < deltas.size(); ++i) {
      wire_bytes += deltas[i].WireBytes();
    }
    records.push_back({.position = position,
                       .timestamp_ms = timestamp_ms,
                       .wire_bytes_end = static_cast<uint32_t>(wire_bytes),
                       .deltas_end = static_cast<uint32_t>(deltas.size()),
                       .fate = fate});
  }

  [[nodiscard]] size_t DeltasBefore(size_t record) const {
    return record == 0 ? 0 : records[record - 1].deltas_end;
  }
  [[nodiscard]] size_t WireBytesBefore(size_t record) const {
    return record == 0 ? 0 : records[record - 1].wire_bytes_end;
  }
  // Whether further records belong in another chunk. Small events can each become many deltas.
  [[nodiscard]] bool full() const {
    constexpr size_t kFullBytes = size_t{32} << 20;
    return WireBytesBefore(records.size()) > kFullBytes || text.allocated_bytes() > 2 * kFullBytes;
  }
  [[nodiscard]] size_t MemoryBytes() const {
    return sizeof(Chunk) + text.allocated_bytes() + records.capacity() * sizeof(Entry) +
           deltas.capacity() * sizeof(Delta);
  }

  Position from;
  Position to;
  std::vector<Entry> records;
  std::vector<Delta> deltas;
  TextArena text;
};

// Records [begin, end) of a chunk, which it keeps alive. Adjacent slices leave no gap between them.
struct Slice {
  std::shared_ptr<const Chunk> chunk;
  size_t begin = 0;
  size_t end = 0;

  [[nodiscard]] Position from() const {
    return begin == 0 ? chunk->from : chunk->records[begin].position;
  }
  [[nodiscard]] Position to() const {
    return end == chunk->records.size() ? chunk->to : chunk->records[end].position;
  }
  [[nodiscard]] std::span<const Chunk::Entry> records() const {
    return std::span(chunk->records).subspan(begin, end - begin);
  }
  [[nodiscard]] std::span<const Delta> deltas() const {
    const size_t first = chunk->DeltasBefore(begin);
    return std::span(chunk->deltas).subspan(first, chunk->DeltasBefore(end) - first);
  }
  [[nodiscard]] size_t wire_bytes() const {
    return chunk->WireBytesBefore(end) - chunk->WireBytesBefore(begin);
  }
};

}  // namespace graphsink
