#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/backoff.h"
#include "core/events.h"
#include "rpc/address.h"

// What an operator asks of a running sidecar. sink.proto explains each call.
namespace graphsink {

// With neither an offset nor an element, it is everything published so far.
struct WaitGoal {
  PartitionId partition;
  std::optional<int64_t> offset;
  std::string node_id;
  std::string edge_id;
  int64_t version = 0;
  Duration timeout = std::chrono::minutes(1);
};

// It also waits for a sidecar that is not listening yet.
absl::Status AskToWait(const rpc::Address& address, const WaitGoal& goal);

// Returns what to tell the operator.
absl::StatusOr<std::string> AskToSkip(const rpc::Address& address, const PartitionId& partition,
                                      int64_t offset);

absl::Status AskToPause(const rpc::Address& address, bool paused);

}  // namespace graphsink
