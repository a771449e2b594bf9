#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "delta/graph_reader.h"
#include "pipeline/store.h"
#include "verify/comparison.h"

namespace graphsink::verify {

// Gives the store what it lacks, and returns how many of the differences then read back as mended.
absl::StatusOr<int64_t> Repair(const std::vector<Difference>& differences, Store& store,
                               GraphReader& reader);

}  // namespace graphsink::verify
