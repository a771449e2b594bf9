#pragma once

#include <cstdint>
#include <ostream>

#include "absl/status/statusor.h"
#include "verify/report.h"
#include "verify/topics.h"

namespace graphsink::verify {

// Looks in topics of deltas for what would make a store that is rebuilt after compaction differ
// from the live one, and for placeholders. It lists `limit` findings at most.
absl::StatusOr<Report> Audit(Topics& topics, int64_t limit, std::ostream& out);

}  // namespace graphsink::verify
