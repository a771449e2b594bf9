#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "rpc/address.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace graphsink::rpc {

// Shared only so that a caller needs no gRPC header to destroy one.
using Service = std::shared_ptr<grpc::Service>;

// Serves the services, gRPC health and reflection until it is destroyed.
class Server {
 public:
  // Fails if another server has the address. Only this user may connect to a Unix socket.
  static absl::StatusOr<std::unique_ptr<Server>> Start(
      const Address& address, std::vector<Service> services,
      std::function<bool()> ready = [] { return true; });
  ~Server();

  // With the port that was chosen, if the address had 0.
  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  Server();
  absl::Status ClaimSocket(const std::string& path);

  std::string address_;
  std::string lock_path_;
  int lock_ = -1;
  std::vector<Service> services_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace graphsink::rpc
