#include "decoders/mapping_decoder.h"

#include <algorithm>

namespace graphsink {

absl::Status MappingDecoder::Decode(std::span<const Record> records, Chunk& chunk) {
  // Small events can each grow to a record's limit. The one that this stops at is read again.
  constexpr size_t kMostChunkBytes = size_t{128} << 20;
  if (chunk.records.empty()) chunk.records.reserve(records.size());
  for (const Record& record : records) {
    if (chunk.WireBytesBefore(chunk.records.size()) > kMostChunkBytes) {
      return absl::ResourceExhaustedError("the events before it became over 128 MiB at once");
    }
    if (absl::Status status = mapper_.Map(record, chunk.text, chunk.deltas); !status.ok()) {
      return status;
    }
    chunk.EndRecord(record.position, record.timestamp_ms);
    if (chunk.records.size() == 1) {
      // The others are likely to be like the first.
      constexpr size_t kMostExpected = 16;
      chunk.deltas.reserve(records.size() * std::min(chunk.deltas.size(), kMostExpected));
    }
  }
  return absl::OkStatus();
}

}  // namespace graphsink
