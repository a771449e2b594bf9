#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "core/backoff.h"
#include "core/events.h"

namespace graphsink {

// A partition's part of a failed call, until a Status has shown what kind of failure it was.
struct Doubt {
  // For a store that is healthy now, so that this is no longer an outage.
  [[nodiscard]] Cause CauseGiven(bool lost_data) const;

  // The fault of the one record in the slices, or of their range if they have none.
  [[nodiscard]] Fault FaultFor(Cause cause) const;

  absl::Status error;
  std::vector<Slice> slices;
  // Whether no other partition was in the call.
  bool alone = false;
  Duration took{};
  uint64_t after_probe = 0;
  bool store_went_down = false;
};

}  // namespace graphsink
