#include "rpc/guard.h"

#include <grpc/grpc_security_constants.h>
#include <grpcpp/security/auth_context.h>
#include <grpcpp/server_context.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "security/credentials.h"

namespace graphsink::rpc {
namespace {

auto DigestOf(std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return digest;
}

// Comparing digests takes the same time however much of the token, or of its length, is right.
bool Bears(std::string_view authorization, std::string_view token) {
  constexpr std::string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) return false;
  const auto given = DigestOf(absl::StripAsciiWhitespace(authorization.substr(kScheme.size())));
  return CRYPTO_memcmp(given.data(), DigestOf(token).data(), given.size()) == 0;
}

}  // namespace

bool Guard::Authenticates() const {
  return credentials_ && (credentials_->token || credentials_->tls.trust);
}

absl::Status Guard::Check(const Caller& caller) const {
  if (socket_) return absl::OkStatus();
  if (!Authenticates()) {
    if (IsLoopback(caller.host)) return absl::OkStatus();
    return absl::UnauthenticatedError(
        "this call is taken only from loopback, until the sidecar is given --token-file or "
        "--tls-client-ca");
  }
  const auto& [tls, token] = *credentials_;
  if (tls.trust && caller.certified) return absl::OkStatus();
  if (token && Bears(caller.authorization, *token->Get())) return absl::OkStatus();
  if (token && !caller.authorization.empty()) {
    return absl::UnauthenticatedError("the token is wrong");
  }
  return absl::UnauthenticatedError(absl::StrCat("this call needs ", token ? "the token" : "",
                                                 token && tls.trust ? " or " : "",
                                                 tls.trust ? "a client certificate" : ""));
}

absl::Status Guard::Check(const grpc::ServerContextBase& call) const {
  if (socket_) return absl::OkStatus();
  const std::string host = HostOfPeer(call.peer());
  Caller caller{.host = host};
  const auto& metadata = call.client_metadata();
  if (const auto found = metadata.find("authorization"); found != metadata.end()) {
    caller.authorization = {found->second.data(), found->second.size()};
  }
  const std::shared_ptr<const grpc::AuthContext> handshake = call.auth_context();
  caller.certified =
      handshake && !handshake->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME).empty();
  return Check(caller);
}

std::string HostOfPeer(std::string_view peer) {
  const std::string_view address = peer.substr(peer.find(':') + 1);
  return absl::StrReplaceAll(address.substr(0, address.rfind(':')),
                             {{"%5B", ""}, {"%5D", ""}, {"[", ""}, {"]", ""}});
}

}  // namespace graphsink::rpc
