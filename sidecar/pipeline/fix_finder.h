#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "pipeline/decoder.h"
#include "pipeline/source.h"

namespace graphsink {

// Reads on from a blamed record, for later valid deltas under its key and under the key of each
// broken record on the way, or of each record if the order says so. One thread calls it.
class FixFinder {
 public:
  explicit FixFinder(std::unique_ptr<Decoder> decoder) : decoder_(std::move(decoder)) {}

  Findings Read(const Delivery& delivery);

 private:
  struct Noted {
    int64_t offset = 0;
    bool valid = false;
  };

  struct Search {
    Epoch epoch = 0;
    // By key.
    absl::flat_hash_map<std::string, std::vector<Noted>> waiting;
    size_t bytes = 0;
    // Where it ran out of room for more.
    std::optional<int64_t> full_at;
  };

  static void Note(const Record& record, bool valid, Search& search);
  static void Resolve(const Record& fix, Search& search, Findings& findings);

  const std::unique_ptr<Decoder> decoder_;
  std::map<PartitionId, Search> searches_;
};

}  // namespace graphsink
