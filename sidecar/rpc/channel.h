#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/support/status.h>

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "rpc/address.h"

namespace graphsink::rpc {

// Connects when it is first used, and again whenever it must.
std::shared_ptr<grpc::Channel> Connect(const Address& address);

absl::Status FromGrpc(const grpc::Status& status);
grpc::Status ToGrpc(const absl::Status& status);

// As FromGrpc, but says in plain words that `peer` ("the store") is not there, silent, or without
// `service`.
absl::Status Explain(const grpc::Status& status, std::string_view peer, const Address& address,
                     std::string_view service);

// The same for a failed call of `peer`'s Status, whose own error would not say whose it is.
absl::Status ExplainStatus(const grpc::Status& status, std::string_view peer,
                           const Address& address, std::string_view method);

}  // namespace graphsink::rpc
