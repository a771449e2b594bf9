#include "rpc/channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "delta/printable.h"

namespace graphsink::rpc {

std::shared_ptr<grpc::Channel> Connect(const Address& address) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // gRPC would send even loopback traffic through $http_proxy.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Retries are the core's decision.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // Room for a store's error with a stack trace in it.
  arguments.SetInt(GRPC_ARG_MAX_METADATA_SIZE, 1 << 20);
  // By default this is the encoded path, which some languages' servers reject.
  if (!address.socket_path.empty()) arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, "localhost");
  return grpc::CreateCustomChannel(address.Target(), grpc::InsecureChannelCredentials(), arguments);
}

absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

absl::Status Explain(const grpc::Status& status, std::string_view peer, const Address& address,
                     std::string_view service) {
  const std::string who = absl::StrCat(peer, " at ", Printable(address.text));
  std::string detail = Printable(status.error_message());
  switch (status.error_code()) {
    case grpc::StatusCode::UNAVAILABLE:
      // Only the end of gRPC's account of a failed connection is news.
      if (absl::StartsWith(detail, "failed to connect")) detail.erase(0, detail.rfind(": ") + 2);
      return absl::UnavailableError(absl::StrCat(who, " is unavailable (", detail,
                                                 "); check the address, and that it is running"));
    case grpc::StatusCode::DEADLINE_EXCEEDED:
      return absl::DeadlineExceededError(absl::StrCat(who, " does not answer in time"));
    case grpc::StatusCode::UNIMPLEMENTED:
      return absl::UnimplementedError(absl::StrCat(who, " does not serve ", service));
    default:
      return {static_cast<absl::StatusCode>(status.error_code()), detail};
  }
}

absl::Status ExplainStatus(const grpc::Status& status, std::string_view peer,
                           const Address& address, std::string_view method) {
  absl::Status error = Explain(status, peer, address, method);
  if (error.message().starts_with(peer)) return error;
  return absl::UnavailableError(absl::StrCat(peer, "'s Status fails: ", error.ToString()));
}

}  // namespace graphsink::rpc
