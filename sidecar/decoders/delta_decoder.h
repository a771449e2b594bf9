#pragma once

#include <string_view>
#include <vector>

#include "delta/delta_parser.h"
#include "pipeline/decoder.h"

namespace graphsink {

// For records that are graph deltas already. One with no value gives no delta.
class DeltaDecoder final : public Decoder {
 public:
  absl::Status Decode(std::span<const Record> records, Chunk& chunk) override;

 private:
  DeltaParser parser_;
  std::vector<std::string_view> values_;
};

class DeltaDecoding final : public Decoding {
 public:
  std::unique_ptr<Decoder> NewDecoder() override { return std::make_unique<DeltaDecoder>(); }
};

}  // namespace graphsink
