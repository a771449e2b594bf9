#include "security/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include <cstdlib>
#include <span>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace graphsink::security {
namespace {

std::shared_ptr<BIO> ReaderOf(const std::string& text) {
  // An error that is left in the thread's queue would fail its next use of a connection.
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), [](BIO* reader) {
            BIO_free(reader);
            ERR_clear_error();
          }};
}

absl::StatusOr<Certificates> ParseCertificates(const File& file, const std::string& text) {
  const std::shared_ptr<BIO> reader = ReaderOf(text);
  Certificates certificates;
  while (X509* next = PEM_read_bio_X509_AUX(reader.get(), nullptr, nullptr, nullptr)) {
    certificates.emplace_back(next, X509_free);
  }
  const bool read_to_the_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  if (!read_to_the_end) return file.Mistake("holds a certificate that is damaged or cut short");
  if (certificates.empty()) return file.Mistake("holds no PEM certificate");
  return certificates;
}

absl::StatusOr<Identity> ParseIdentity(const File& certificate, const File& key, const Texts& texts,
                                       std::string password) {
  absl::StatusOr<Certificates> chain = ParseCertificates(certificate, texts[0]);
  if (!chain.ok()) return chain.status();
  Identity identity{.chain_pem = texts[0], .key_pem = texts[1], .chain = *std::move(chain)};
  const std::shared_ptr<BIO> reader = ReaderOf(identity.key_pem);
  // With no password at all, OpenSSL would ask the terminal for one.
  identity.key = {PEM_read_bio_PrivateKey(reader.get(), nullptr, nullptr, password.data()),
                  EVP_PKEY_free};
  if (!identity.key) return key.Mistake("holds no PEM private key, or one that is locked");
  if (X509_check_private_key(identity.chain.front().get(), identity.key.get()) != 1) {
    return key.Mistake(absl::StrCat("is not the key of ", certificate.flag));
  }
  return identity;
}

absl::StatusOr<Trust> ParseTrust(const File& ca, const std::string& text) {
  const absl::StatusOr<Certificates> certificates = ParseCertificates(ca, text);
  if (!certificates.ok()) return certificates.status();
  Trust trust{.pem = text, .store = {X509_STORE_new(), X509_STORE_free}};
  for (const auto& each : *certificates) X509_STORE_add_cert(trust.store.get(), each.get());
  return trust;
}

bool Present(const Identity& identity, SSL* connection) {
  SSL_certs_clear(connection);
  bool done = SSL_use_cert_and_key(connection, identity.chain.front().get(), identity.key.get(),
                                   nullptr, /*override=*/1) == 1;
  for (const auto& signer : std::span(identity.chain).subspan(1)) {
    done = done && SSL_add1_chain_cert(connection, signer.get()) == 1;
  }
  return done;
}

}  // namespace

absl::StatusOr<Tls> Tls::Open(const File& certificate, const File& key, const File& ca,
                              const std::function<std::string()>& key_password) {
  if (certificate.path.empty() != key.path.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("give both ", certificate.flag, " and ", key.flag, ", or neither"));
  }
  Tls tls;
  if (!certificate.path.empty()) {
    auto identity = Watched<Identity>::Open({certificate, key}, [=](const Texts& texts) {
      return ParseIdentity(certificate, key, texts, key_password ? key_password() : "");
    });
    if (!identity.ok()) return identity.status();
    tls.identity = *std::move(identity);
  }
  if (!ca.path.empty()) {
    auto trust =
        Watched<Trust>::Open({ca}, [ca](const Texts& texts) { return ParseTrust(ca, texts[0]); });
    if (!trust.ok()) return trust.status();
    tls.trust = *std::move(trust);
  }
  return tls;
}

bool Tls::ApplyTo(SSL* connection) const {
  if (trust) {
    // A certificate that comes without its intermediates gets them from the CAs too.
    const auto now = trust->Get();
    if (SSL_set1_verify_cert_store(connection, now->store.get()) != 1 ||
        SSL_set1_chain_cert_store(connection, now->store.get()) != 1) {
      return false;
    }
  }
  return !identity || Present(*identity->Get(), connection);
}

absl::StatusOr<std::vector<std::string>> UrisOf(const File& certificate) {
  const absl::StatusOr<Texts> texts = Read({certificate});
  if (!texts.ok()) return texts.status();
  const absl::StatusOr<Certificates> chain = ParseCertificates(certificate, texts->front());
  if (!chain.ok()) return chain.status();
  auto* names = static_cast<GENERAL_NAMES*>(
      X509_get_ext_d2i(chain->front().get(), NID_subject_alt_name, nullptr, nullptr));
  const absl::Cleanup freer = [names] { GENERAL_NAMES_free(names); };
  std::vector<std::string> uris;
  for (int i = 0; i < sk_GENERAL_NAME_num(names); ++i) {
    int type = 0;
    const auto* value =
        static_cast<ASN1_STRING*>(GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(names, i), &type));
    if (type != GEN_URI) continue;
    uris.emplace_back(reinterpret_cast<const char*>(ASN1_STRING_get0_data(value)),
                      ASN1_STRING_length(value));
  }
  return uris;
}

std::string SystemCaFile() {
  const char* chosen = secure_getenv("SSL_CERT_FILE");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (access(path, R_OK) == 0) return path;
  }
  return "";
}

}  // namespace graphsink::security
