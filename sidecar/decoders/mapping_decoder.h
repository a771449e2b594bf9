#pragma once

#include <memory>
#include <utility>

#include "mapping/mapper.h"
#include "mapping/mapping.h"
#include "pipeline/decoder.h"

namespace graphsink {

// For records that are JSON events. Its deltas point into the mapping, which must outlive them.
class MappingDecoder final : public Decoder {
 public:
  explicit MappingDecoder(std::shared_ptr<const Mapping> mapping) : mapper_(std::move(mapping)) {}

  absl::Status Decode(std::span<const Record> records, Chunk& chunk) override;

 private:
  mapping::Mapper mapper_;
};

class MappingDecoding final : public Decoding {
 public:
  explicit MappingDecoding(std::shared_ptr<const Mapping> mapping) : mapping_(std::move(mapping)) {}

  std::unique_ptr<Decoder> NewDecoder() override {
    return std::make_unique<MappingDecoder>(mapping_);
  }

  std::string Rules(const SourceState& source) override {
    return mapping_->Fingerprint(source.kind == SourceKind::kTopic ? source.name : "");
  }

 private:
  const std::shared_ptr<const Mapping> mapping_;
};

}  // namespace graphsink
