#pragma once

#include <cstdint>
#include <functional>
#include <ostream>
#include <string>

#include "absl/status/statusor.h"
#include "delta/delta.h"
#include "delta/record.h"

namespace graphsink {

struct LineCounts {
  int64_t nodes = 0;
  int64_t edges = 0;
  int64_t tombstones = 0;
  int64_t passed_over = 0;
  int64_t bad = 0;

  // "3 deltas (1 nodes, ...), 0 passed over, 0 bad"
  [[nodiscard]] std::string Summary() const;
};

// Gets each good record, and its delta unless it has no value. An error ends the reading.
using GoodLineHandler = std::function<absl::Status(const Record&, const Delta*)>;

// Reads a JSON Lines file to its end as `run --file` would, and writes a line to `report` for each
// bad one. Nothing after a bad line goes to `on_good`.
absl::StatusOr<LineCounts> Validate(const std::string& path, std::ostream& report,
                                    const GoodLineHandler& on_good = {});

}  // namespace graphsink
