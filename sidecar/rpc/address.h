#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace graphsink::security {
struct Credentials;
}

namespace graphsink::rpc {

// Whether an IP address, or "localhost", is this machine's loopback.
bool IsLoopback(std::string_view host);

// Where a gRPC server listens: `unix:PATH` or `HOST:PORT`. `:PORT` is loopback.
struct Address {
  static absl::StatusOr<Address> Parse(std::string_view text);

  // Empty for TCP.
  std::string socket_path;
  // In one of the two forms above.
  std::string text;
  // For TCP: what this end shows and asks for, as the server or as its client. May be null.
  std::shared_ptr<const security::Credentials> credentials;
  // For the server of a Unix socket.
  mode_t socket_mode = 0600;

  // Whether only this machine can reach it.
  [[nodiscard]] bool IsLocal() const { return !socket_path.empty() || IsLoopback(host()); }

  // For TCP. The host has no brackets.
  [[nodiscard]] std::string host() const;
  [[nodiscard]] int port() const;
  [[nodiscard]] std::string WithPort(int port) const;

  // For gRPC, which reads an address as a URI.
  [[nodiscard]] std::string Target() const;
};

}  // namespace graphsink::rpc
