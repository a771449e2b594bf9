#include "decoders/mapping_decoder.h"

#include <algorithm>

namespace graphsink {

absl::Status MappingDecoder::Decode(std::span<const Record> records, Chunk& chunk) {
  if (chunk.records.empty()) chunk.records.reserve(records.size());
  for (const Record& record : records) {
    if (absl::Status status = mapper_.Map(record, chunk.text, chunk.deltas); !status.ok()) {
      return status;
    }
    chunk.EndRecord(record.position, record.timestamp_ms);
    if (chunk.full()) break;
    if (chunk.records.size() == 1) {
      // The others are likely to be like the first.
      constexpr size_t kMostExpected = 16;
      chunk.deltas.reserve(records.size() * std::min(chunk.deltas.size(), kMostExpected));
    }
  }
  return absl::OkStatus();
}

}  // namespace graphsink
