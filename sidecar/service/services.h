#pragma once

#include "delta/graph_reader.h"
#include "pipeline/pipeline.h"
#include "pipeline/push_intake.h"
#include "pipeline/store.h"
#include "rpc/server.h"
#include "service/sink_identity.h"

// The gRPC services. What each is given must outlive its server.
namespace graphsink {

// `pushes` is null if the sidecar takes none.
rpc::Service NewSinkService(SinkIdentity identity, Pipeline& pipeline, GraphReader& reader,
                            PushIntake* pushes);
rpc::Service NewStoreService(Store& store);
rpc::Service NewReaderService(GraphReader& reader);

}  // namespace graphsink
