#pragma once

#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>

#include <memory>
#include <optional>

#include "security/ticker.h"
#include "security/tls.h"

namespace graphsink::rpc {

// Keeps gRPC's certificates in step with their files, for as long as it lives. gRPC's own watcher
// would take a half-written pair, and then fail every handshake.
class Certificates {
 public:
  explicit Certificates(security::Tls tls);

  // Needs the CAs.
  [[nodiscard]] std::shared_ptr<grpc::ChannelCredentials> ForChannel() const;
  // Needs the identity. A caller may come without a certificate, but one that it shows is checked.
  [[nodiscard]] std::shared_ptr<grpc::ServerCredentials> ForServer() const;

 private:
  void Refresh();

  const security::Tls tls_;
  const std::shared_ptr<grpc::experimental::InMemoryCertificateProvider> provider_;
  // What the provider has.
  std::shared_ptr<const security::Identity> identity_;
  std::shared_ptr<const security::Trust> trust_;
  std::optional<security::Ticker> ticker_;
};

}  // namespace graphsink::rpc
