#pragma once

#include "core/events.h"
#include "graphsink/v1/store.pb.h"

// Between our types and the messages of store.proto. Batches are in batch_codec.h.
namespace graphsink::rpc {

v1::Checkpoint ToMessage(const Checkpoint& checkpoint);
Checkpoint FromMessage(const v1::Checkpoint& message);

v1::GraphStoreStatusResponse ToMessage(const StoreReport& report);
StoreReport FromMessage(const v1::GraphStoreStatusResponse& message);

}  // namespace graphsink::rpc
