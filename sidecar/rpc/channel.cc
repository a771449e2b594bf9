#include "rpc/channel.h"

#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/log/log.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "delta/printable.h"
#include "rpc/certificates.h"
#include "rpc/message_limits.h"
#include "security/credentials.h"

namespace graphsink::rpc {
namespace {

using grpc::experimental::ClientInterceptorFactoryInterface;

// Lives as long as its channel, and sees each call begin. gRPC's own way to send a token works only
// over TLS, and a mesh may be what encrypts.
class ClientSecurity final : public ClientInterceptorFactoryInterface {
 public:
  explicit ClientSecurity(const security::Credentials& credentials) : token_(credentials.token) {
    if (credentials.tls.trust) certificates_.emplace(credentials.tls);
  }

  [[nodiscard]] std::shared_ptr<grpc::ChannelCredentials> Transport() const {
    return certificates_ ? certificates_->ForChannel() : grpc::InsecureChannelCredentials();
  }

  grpc::experimental::Interceptor* CreateClientInterceptor(
      grpc::experimental::ClientRpcInfo* call) override {
    if (token_) call->client_context()->AddMetadata("authorization", "Bearer " + *token_->Get());
    return nullptr;
  }

 private:
  const std::shared_ptr<security::Secret> token_;
  std::optional<Certificates> certificates_;
};

}  // namespace

bool SendsTokenInTheClear(const Address& address) {
  return address.credentials && address.credentials->token && !address.credentials->tls.trust &&
         !address.IsLocal();
}

std::shared_ptr<grpc::Channel> Connect(const Address& address) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMostMessageBytes);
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
  if (SendsTokenInTheClear(address)) {
    LOG_FIRST_N(WARNING, 1) << "the token goes to " << Printable(address.text)
                            << " in the clear; give a CA to turn TLS on";
  }
  auto security = std::make_unique<ClientSecurity>(address.credentials ? *address.credentials
                                                                       : security::Credentials());
  const std::shared_ptr<grpc::ChannelCredentials> transport = security->Transport();
  std::vector<std::unique_ptr<ClientInterceptorFactoryInterface>> factories;
  factories.push_back(std::move(security));
  return grpc::experimental::CreateCustomChannelWithInterceptors(address.Target(), transport,
                                                                 arguments, std::move(factories));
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
      return absl::UnavailableError(absl::StrCat(
          who, " is unavailable (", detail, "); check the address, and that it is running",
          address.socket_path.empty() && !absl::StrContains(detail, "refused")
              ? ", and that both ends agree on TLS and its certificates"
              : ""));
    case grpc::StatusCode::UNAUTHENTICATED:
      return absl::UnauthenticatedError(absl::StrCat(who, " refuses the call: ", detail));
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
