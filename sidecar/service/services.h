#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "core/status.h"
#include "delta/graph_reader.h"
#include "pipeline/store.h"
#include "rpc/server.h"

// The gRPC services. What each is given must outlive its server.
namespace graphsink {

// What a sidecar's status says that the core does not know.
struct SinkIdentity {
  std::string name;
  int32_t version = 1;
  std::string group;
  // If false, the group is used only with a shared store.
  bool always_uses_group = false;
  std::string store_address;
};

rpc::Service NewSinkService(SinkIdentity identity, std::function<SinkStatus()> status);
rpc::Service NewStoreService(Store& store);
rpc::Service NewReaderService(GraphReader& reader);

}  // namespace graphsink
