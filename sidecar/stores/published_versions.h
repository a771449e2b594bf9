#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "delta/batch.h"
#include "delta/delta_parser.h"
#include "delta/record.h"

namespace graphsink {

// The highest version that a topic has under each element's key. Not thread-safe.
class PublishedVersions {
 public:
  // Notes the records that are deltas.
  void Read(std::span<const Record> records);
  void Note(const Delta& delta);
  void Clear() { versions_.clear(); }

  // The batch's stale rows. INVALID_ARGUMENT if two edges would share a key.
  [[nodiscard]] absl::StatusOr<RowIndexes> StaleRows(const Batch& batch) const;

 private:
  struct Entry {
    int64_t version = kPlaceholderVersion;
    uint64_t identity_hash = 0;
  };

  DeltaParser parser_;
  absl::flat_hash_map<std::string, Entry> versions_;
};

}  // namespace graphsink
