#include "kafka/tls_hook.h"

#include <openssl/ssl.h>

#include "absl/log/log.h"

namespace graphsink::kafka {
namespace {

thread_local TlsHook* current = nullptr;

}  // namespace

TlsHook::TlsHook(const security::Tls& tls) : tls_(tls), wanted_(tls.identity || tls.trust) {
  if (wanted_ && Slot() >= 0) current = this;
}

TlsHook::~TlsHook() { current = nullptr; }

int TlsHook::Slot() {
  static const int kSlot = SSL_CTX_get_ex_new_index(0, nullptr, OnNewContext, nullptr, nullptr);
  return kSlot;
}

void TlsHook::OnNewContext(void* context, void* /*data*/, CRYPTO_EX_DATA* slots, int slot,
                           long /*number*/, void* /*argument*/) {
  if (current == nullptr) return;
  current->seen_ = CRYPTO_set_ex_data(slots, slot, const_cast<security::Tls*>(&current->tls_)) == 1;
  // The one callback that comes early enough, and that librdkafka does not set itself.
  if (current->seen_) SSL_CTX_set_info_callback(static_cast<SSL_CTX*>(context), OnProgress);
}

void TlsHook::OnProgress(const SSL* connection, int where, int /*result*/) {
  if ((where & SSL_CB_HANDSHAKE_START) == 0) return;
  const auto* tls =
      static_cast<const security::Tls*>(SSL_CTX_get_ex_data(SSL_get_SSL_CTX(connection), Slot()));
  if (tls->ApplyTo(const_cast<SSL*>(connection))) return;
  LOG_EVERY_N_SEC(ERROR, 60) << "OpenSSL does not take ssl.certificate.location; its key or its "
                                "signature may be too weak";
}

}  // namespace graphsink::kafka
