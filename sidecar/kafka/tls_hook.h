#pragma once

#include "security/tls.h"

namespace graphsink::kafka {

// librdkafka loads certificates once, into an OpenSSL context that it shows to nobody. But OpenSSL
// tells of each context that is made. While a TlsHook lives, one that its thread makes gives every
// connection what the files hold at that moment. `tls` must outlive the context.
class TlsHook {
 public:
  explicit TlsHook(const security::Tls& tls);
  TlsHook(const TlsHook&) = delete;
  TlsHook& operator=(const TlsHook&) = delete;
  ~TlsHook();

  // Whether there were files to follow, and no context was seen: librdkafka has an OpenSSL of its
  // own.
  [[nodiscard]] bool missed() const { return wanted_ && !seen_; }

 private:
  static void OnNewContext(void* context, void* data, CRYPTO_EX_DATA* slots, int slot, long number,
                           void* argument);
  static void OnProgress(const SSL* connection, int where, int result);
  static int Slot();

  const security::Tls& tls_;
  const bool wanted_;
  bool seen_ = false;
};

}  // namespace graphsink::kafka
