#include "decoders/delta_decoder.h"

namespace graphsink {

absl::Status DeltaDecoder::Decode(std::span<const Record> records, Chunk& chunk) {
  size_t text_bytes = 0;
  for (const Record& record : records) {
    if (record.value.size() <= kMaxRecordBytes) text_bytes += record.value.size();
  }
  chunk.text.Reserve(text_bytes);
  chunk.records.reserve(records.size());
  chunk.deltas.reserve(records.size());

  for (const Record& record : records) {
    if (!record.value.empty()) {
      Delta& delta = chunk.deltas.emplace_back();
      absl::Status status = parser_.Parse(record.value, chunk.text, delta);
      if (status.ok() && record.needs_key) status = CheckKey(record.key, delta);
      if (!status.ok()) {
        chunk.deltas.pop_back();
        return status;
      }
    }
    chunk.EndRecord(record.position, record.timestamp_ms);
  }
  return absl::OkStatus();
}

}  // namespace graphsink
