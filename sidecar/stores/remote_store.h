#pragma once

#include <memory>

#include "core/backoff.h"
#include "pipeline/store.h"
#include "rpc/address.h"

namespace graphsink {

// A store in another process, behind GraphStore. It need not be there yet. An ApplyDelta that takes
// longer than `timeout` fails.
std::unique_ptr<Store> NewRemoteStore(const rpc::Address& address, Duration timeout);

}  // namespace graphsink
