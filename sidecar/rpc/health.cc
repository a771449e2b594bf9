#include "rpc/health.h"

#include <chrono>
#include <optional>
#include <thread>
#include <utility>

#include "rpc/health.grpc.pb.h"

namespace graphsink::rpc {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

class HealthService final : public grpc::health::v1::Health::Service {
 public:
  explicit HealthService(std::function<bool()> ready) : ready_(std::move(ready)) {}

  grpc::Status Check(grpc::ServerContext* /*context*/, const HealthCheckRequest* request,
                     HealthCheckResponse* response) override {
    response->set_status(StatusOf(request->service()));
    if (response->status() != HealthCheckResponse::SERVICE_UNKNOWN) return grpc::Status::OK;
    return {grpc::StatusCode::NOT_FOUND, R"(ask for "" or "liveness")"};
  }

  grpc::Status Watch(grpc::ServerContext* context, const HealthCheckRequest* request,
                     grpc::ServerWriter<HealthCheckResponse>* writer) override {
    HealthCheckResponse told;
    while (!context->IsCancelled()) {
      if (const auto status = StatusOf(request->service()); status != told.status()) {
        told.set_status(status);
        if (!writer->Write(told)) break;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    return grpc::Status::OK;
  }

 private:
  [[nodiscard]] HealthCheckResponse::ServingStatus StatusOf(const std::string& service) const {
    if (service == "liveness") return HealthCheckResponse::SERVING;
    if (!service.empty()) return HealthCheckResponse::SERVICE_UNKNOWN;
    return ready_() ? HealthCheckResponse::SERVING : HealthCheckResponse::NOT_SERVING;
  }

  const std::function<bool()> ready_;
};

}  // namespace

Service NewHealthService(std::function<bool()> ready) {
  return std::make_shared<HealthService>(std::move(ready));
}

}  // namespace graphsink::rpc
