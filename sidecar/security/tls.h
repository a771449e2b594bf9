#pragma once

#include <openssl/types.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "security/watched.h"

// Certificates and keys from PEM files.
namespace graphsink::security {

using Certificates = std::vector<std::shared_ptr<X509>>;

// A certificate, those that sign it, and the key that fits it.
struct Identity {
  std::string chain_pem;
  std::string key_pem;
  Certificates chain;
  std::shared_ptr<EVP_PKEY> key;
};

// The CAs that a peer's certificate must come from.
struct Trust {
  std::string pem;
  std::shared_ptr<X509_STORE> store;
};

struct Tls {
  // Either may be null.
  std::shared_ptr<Watched<Identity>> identity;
  std::shared_ptr<Watched<Trust>> trust;

  // Opens those whose paths are not empty.
  static absl::StatusOr<Tls> Open(const File& certificate, const File& key, const File& ca,
                                  const std::function<std::string()>& key_password = nullptr);

  // Makes a connection that is about to shake hands use what the files hold now.
  [[nodiscard]] bool ApplyTo(SSL* connection) const;
};

// The URIs among the alternative names of the file's first certificate.
absl::StatusOr<std::vector<std::string>> UrisOf(const File& certificate);

// $SSL_CERT_FILE, or the distribution's bundle, or empty. OpenSSL itself looks only where it was
// built.
std::string SystemCaFile();

}  // namespace graphsink::security
