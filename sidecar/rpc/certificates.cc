#include "rpc/certificates.h"

#include <utility>
#include <vector>

#include "absl/log/log.h"

namespace graphsink::rpc {

namespace tls = grpc::experimental;

Certificates::Certificates(security::Tls tls)
    : tls_(std::move(tls)), provider_(std::make_shared<tls::InMemoryCertificateProvider>()) {
  Refresh();
  ticker_.emplace([this] { Refresh(); });
}

void Certificates::Refresh() {
  absl::Status status;
  if (const auto now = tls_.trust ? tls_.trust->Get() : nullptr; now != trust_) {
    trust_ = now;
    status.Update(provider_->UpdateRoot(now->pem));
  }
  if (const auto now = tls_.identity ? tls_.identity->Get() : nullptr; now != identity_) {
    identity_ = now;
    status.Update(provider_->UpdateIdentityKeyCertPair(
        std::vector<tls::IdentityKeyOrSignerCertPair>{{now->key_pem, now->chain_pem}}));
  }
  LOG_IF(ERROR, !status.ok()) << "gRPC does not take the certificates: " << status.message();
}

std::shared_ptr<grpc::ChannelCredentials> Certificates::ForChannel() const {
  tls::TlsChannelCredentialsOptions options;
  options.set_root_certificate_provider(provider_);
  if (tls_.identity) options.set_identity_certificate_provider(provider_);
  return tls::TlsCredentials(options);
}

std::shared_ptr<grpc::ServerCredentials> Certificates::ForServer() const {
  auto options = tls::TlsServerCredentialsOptions::Create(provider_).value();
  if (tls_.trust) {
    options.set_root_certificate_provider(provider_);
    options.set_cert_request_type(GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return tls::TlsServerCredentials(options);
}

}  // namespace graphsink::rpc
