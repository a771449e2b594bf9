#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <ostream>
#include <string>

#include "absl/status/statusor.h"
#include "delta/delta.h"
#include "delta/record.h"
#include "mapping/mapping.h"
#include "sources/line_format.h"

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

struct Events {
  // JSON Lines, or objects that are each spread over lines.
  std::string path;
  LineFormat format = LineFormat::kEvents;
  // Of those that name none.
  std::string topic;
};

// Writes what each good event becomes to `deltas`, in the delta format, and each bad one to
// `report`.
absl::StatusOr<LineCounts> ValidateEvents(std::shared_ptr<const Mapping> mapping,
                                          const Events& events, std::ostream& deltas,
                                          std::ostream& report);

}  // namespace graphsink
