#pragma once

#include "absl/status/status.h"
#include "core/backoff.h"
#include "rpc/address.h"

namespace graphsink {

struct StatusView {
  bool json = false;
  // Go on until the sidecar stops.
  bool watch = false;
  Duration interval = std::chrono::seconds(1);
};

// Asks a sidecar for its status, and prints it.
absl::Status ShowStatus(const rpc::Address& address, const StatusView& view);

}  // namespace graphsink
