#pragma once

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "rpc/address.h"

namespace grpc {
class ServerContextBase;
}

namespace graphsink::rpc {

struct Caller {
  // Its IP address.
  std::string_view host;
  // The header's value, or empty.
  std::string_view authorization;
  // Whether it showed a certificate, which the handshake has checked.
  bool certified = false;
};

// Decides who may change anything or read graph data at a server's address.
class Guard {
 public:
  explicit Guard(const Address& address)
      : socket_(!address.socket_path.empty()), credentials_(address.credentials) {}

  // Whether callers must show a token or a certificate. If not, they must be on this machine.
  [[nodiscard]] bool Authenticates() const;

  // OK, or UNAUTHENTICATED with what is missing.
  [[nodiscard]] absl::Status Check(const Caller& caller) const;
  [[nodiscard]] absl::Status Check(const grpc::ServerContextBase& call) const;

 private:
  bool socket_;
  std::shared_ptr<const security::Credentials> credentials_;
};

// The IP address in gRPC's name for a peer, such as "ipv6:%5B::1%5D:7626".
std::string HostOfPeer(std::string_view peer);

}  // namespace graphsink::rpc
