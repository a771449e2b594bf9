#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/events.h"
#include "delta/record.h"
#include "kafka/admin.h"
#include "kafka/options.h"

namespace graphsink::kafka {

// As Admin::Offsets, but every leader must answer.
absl::StatusOr<std::vector<int64_t>> AllOffsets(Admin& admin, const std::string& topic,
                                                int32_t partitions, Admin::Offset which);

// Gets consecutive records of one partition. An error ends the scan, which returns it.
using ScanHandler = std::function<absl::Status(std::span<const Record>)>;

// Reads a topic's committed records, on this thread, from `positions` to at least where each
// partition ends now. It waits for transactions that are open, and moves `positions` as it goes.
// One that is missing, or before its log's start, is the start. It fails once `admin` is cancelled,
// no broker answers, or nothing has come for `patience`.
absl::Status Scan(const Options& options, Admin& admin, const std::string& topic, Duration patience,
                  std::vector<int64_t>& positions, const ScanHandler& handle);

}  // namespace graphsink::kafka
