#pragma once

#include <memory>

#include "rpc/guard.h"
#include "rpc/server.h"

namespace graphsink::rpc {

// Serves every method of `service`, each behind the guard unless the service names it as open. So
// a method that is added to a proto is guarded without anyone's thinking of it.
std::shared_ptr<grpc::Service> Guarded(Service service, const Guard& guard);

}  // namespace graphsink::rpc
