#pragma once

#include <grpcpp/support/slice.h>

#include <deque>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "delta/batch.h"
#include "graphsink/v1/store.pb.h"

namespace graphsink::rpc {

// The batch as a serialized ApplyDeltaRequest. It is written straight from the deltas, because
// filling a message first would copy every string twice.
grpc::Slice EncodeBatch(const Batch& batch);

// A request as a Batch, which points into the request. One call at a time reuses one.
class BatchView {
 public:
  // INVALID_ARGUMENT if the request's shape is wrong. The properties' text is trusted.
  absl::Status Read(const v1::ApplyDeltaRequest& request);

  [[nodiscard]] const Batch& batch() const { return batch_; }

 private:
  template <typename Group>
  absl::Status ReadGroup(const Group& group, Delta common);

  Batch batch_;
  std::vector<Delta> deltas_;
  std::deque<std::string> shapes_;
};

}  // namespace graphsink::rpc
