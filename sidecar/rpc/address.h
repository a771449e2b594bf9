#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace graphsink::rpc {

// Where a gRPC server listens: `unix:PATH` or `HOST:PORT`. `:PORT` is loopback.
struct Address {
  static absl::StatusOr<Address> Parse(std::string_view text);

  // Empty for TCP.
  std::string socket_path;
  // In one of the two forms above.
  std::string text;

  // For TCP. The host has no brackets.
  [[nodiscard]] std::string host() const;
  [[nodiscard]] int port() const;
  [[nodiscard]] std::string WithPort(int port) const;

  // For gRPC, which reads an address as a URI.
  [[nodiscard]] std::string Target() const;
};

}  // namespace graphsink::rpc
