#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "delta/graph_reader.h"

// For a GraphReader in another process, which may answer anything. Each error is DATA_LOSS.
namespace graphsink {

// Each element has an id, and properties that are one JSON object.
absl::Status CheckWellFormed(const Elements& elements);

// Each element is one that the query names.
absl::Status CheckAskedFor(const Elements& elements, const GetQuery& query);

// Notices a scan that goes round in circles, in constant memory.
class ScanProgress {
 public:
  absl::Status Check(const Elements& page);

 private:
  int empty_in_a_row_ = 0;
  uint64_t pages_ = 0;
  // A hash of the last page whose number was a power of two. Any cycle comes back to one.
  size_t landmark_ = 0;
};

}  // namespace graphsink
