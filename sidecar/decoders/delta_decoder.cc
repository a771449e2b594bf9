#include "decoders/delta_decoder.h"

namespace graphsink {

absl::Status DeltaDecoder::Decode(std::span<const Record> records, Chunk& chunk) {
  size_t text_bytes = 0;
  for (const Record& record : records) {
    if (record.value.size() <= kMaxRecordBytes) text_bytes += record.value.size();
  }
  chunk.text.Reserve(text_bytes);
  // Parsing a value straight after copying it would stall on the copy's writes.
  values_.clear();
  for (const Record& record : records) {
    const bool fits = record.value.size() <= kMaxRecordBytes;
    const std::string_view value = fits ? chunk.text.Copy(record.value) : record.value;
    values_.emplace_back(value.data(), value.size());
  }
  chunk.records.reserve(records.size());
  chunk.deltas.reserve(records.size());

  for (size_t i = 0; i < records.size(); ++i) {
    const Record& record = records[i];
    if (!record.value.empty()) {
      Delta& delta = chunk.deltas.emplace_back();
      absl::Status status = parser_.Parse(values_[i], chunk.text, delta);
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
