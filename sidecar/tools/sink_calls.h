#pragma once

#include <chrono>

#include "core/backoff.h"
#include "rpc/channel.h"

// What the commands that call a sidecar's Sink service share.
namespace graphsink {

inline constexpr Duration kSinkAnswerTime = std::chrono::seconds(10);

inline absl::Status ExplainSinkCall(const grpc::Status& status, const rpc::Address& address) {
  return rpc::Explain(status, "the sidecar", address, "Sink; it may be a store");
}

}  // namespace graphsink
