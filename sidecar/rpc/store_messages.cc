#include "rpc/store_messages.h"

namespace graphsink::rpc {

v1::Checkpoint ToMessage(const Checkpoint& checkpoint) {
  v1::Checkpoint message;
  v1::CheckpointKey& key = *message.mutable_key();
  key.set_sink_name(checkpoint.key.sink_name);
  key.set_sink_version(checkpoint.key.sink_version);
  key.set_source_id(checkpoint.key.source_id);
  key.set_partition(checkpoint.key.partition);
  message.set_source_name(checkpoint.source_name);
  message.set_position(checkpoint.position.offset);
  message.set_mark(checkpoint.position.mark);
  return message;
}

Checkpoint FromMessage(const v1::Checkpoint& message) {
  return {.key = {.sink_name = message.key().sink_name(),
                  .sink_version = message.key().sink_version(),
                  .source_id = message.key().source_id(),
                  .partition = message.key().partition()},
          .source_name = message.source_name(),
          .position = {.offset = message.position(), .mark = message.mark()}};
}

v1::GraphStoreStatusResponse ToMessage(const StoreReport& report) {
  v1::GraphStoreStatusResponse message;
  message.set_health(report.serving ? v1::HEALTH_SERVING : v1::HEALTH_NOT_SERVING);
  for (const Checkpoint& checkpoint : report.checkpoints) {
    *message.add_checkpoints() = ToMessage(checkpoint);
  }
  message.set_name(report.name);
  message.set_detail(report.detail);
  if (report.node_count) message.set_node_count(*report.node_count);
  if (report.edge_count) message.set_edge_count(*report.edge_count);
  message.set_sharing(report.shared ? v1::SHARING_SHARED : v1::SHARING_PRIVATE);
  message.set_max_concurrent_calls(report.max_concurrent_calls);
  message.set_preferred_batch_rows(report.preferred_batch_rows);
  message.set_preferred_batch_bytes(report.preferred_batch_bytes);
  return message;
}

StoreReport FromMessage(const v1::GraphStoreStatusResponse& message) {
  StoreReport report{.serving = message.health() == v1::HEALTH_SERVING,
                     .name = message.name(),
                     .detail = message.detail(),
                     .shared = message.sharing() == v1::SHARING_SHARED,
                     .max_concurrent_calls = message.max_concurrent_calls(),
                     .preferred_batch_rows = message.preferred_batch_rows(),
                     .preferred_batch_bytes = message.preferred_batch_bytes()};
  for (const v1::Checkpoint& checkpoint : message.checkpoints()) {
    report.checkpoints.push_back(FromMessage(checkpoint));
  }
  if (message.has_node_count()) report.node_count = message.node_count();
  if (message.has_edge_count()) report.edge_count = message.edge_count();
  return report;
}

}  // namespace graphsink::rpc
