#pragma once

#include "absl/status/status.h"
#include "rpc/address.h"

namespace graphsink {

// Prints each event as a line of JSON, until the sidecar stops.
absl::Status PrintTail(const rpc::Address& address, bool refused_only);

}  // namespace graphsink
