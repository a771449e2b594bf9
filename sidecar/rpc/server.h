#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "rpc/address.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace graphsink::rpc {

class Certificates;

struct Service {
  // In full, as in its proto.
  std::string name;
  // Shared only so that a caller needs no gRPC header to destroy one.
  std::shared_ptr<grpc::Service> handlers;
  // The methods that anyone may call. Every other is guarded.
  std::set<std::string> open;
  // Those that are WithStreamedUnaryMethod, so that the guard comes before the request is read.
  std::set<std::string> streamed_unary;
};

// Serves the services, gRPC health and reflection until it is destroyed.
class Server {
 public:
  // Fails if another server has the address.
  static absl::StatusOr<std::unique_ptr<Server>> Start(
      const Address& address, std::vector<Service> services,
      std::function<bool()> ready = [] { return true; });
  ~Server();

  // With the port that was chosen, if the address had 0.
  [[nodiscard]] const std::string& address() const { return address_; }

 private:
  Server();
  absl::Status ClaimSocket(const std::string& path, mode_t mode);

  std::string address_;
  std::string lock_path_;
  int lock_ = -1;
  std::unique_ptr<Certificates> certificates_;
  std::vector<std::shared_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace graphsink::rpc
