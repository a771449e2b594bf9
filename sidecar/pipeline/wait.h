#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "absl/status/statusor.h"
#include "delta/graph_reader.h"
#include "pipeline/pipeline.h"

// See Sink.Wait in sink.proto.
namespace graphsink {

struct Patience {
  Instant deadline;
  // Whether the caller has gone.
  std::function<bool()> cancelled;
};

absl::Status WaitForEverything(Pipeline& pipeline, const Patience& patience);

// An empty source is the only one.
absl::Status WaitForRecord(Pipeline& pipeline, PartitionId partition, int64_t offset,
                           const Patience& patience);

// For any element that the query finds.
absl::Status WaitForVersion(Pipeline& pipeline, GraphReader& reader, GetQuery query,
                            int64_t version, const Patience& patience);

// Fills in an empty source, and refuses one that the sidecar does not read.
absl::Status Resolve(const SinkStatus& status, PartitionId& partition);

}  // namespace graphsink
