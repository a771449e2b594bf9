#pragma once

#include <functional>

#include "rpc/server.h"

namespace graphsink::rpc {

// gRPC's health protocol. The server as a whole is SERVING while `ready` says so, and the service
// "liveness" always is.
Service NewHealthService(std::function<bool()> ready);

}  // namespace graphsink::rpc
