#pragma once

#include <memory>
#include <string>

#include "delta/graph_reader.h"
#include "rpc/address.h"

namespace graphsink {

// The GraphReader of a store or a sidecar. `peer` names it in errors, as in "the store".
std::unique_ptr<GraphReader> NewRemoteReader(const rpc::Address& address, std::string peer);

}  // namespace graphsink
