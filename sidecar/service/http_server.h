#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "pipeline/pipeline.h"
#include "pipeline/push_intake.h"
#include "rpc/address.h"
#include "service/metrics.h"

namespace graphsink {

// Serves the probes, the metrics and pushes until it is destroyed.
class HttpServer {
 public:
  // They must outlive the server.
  struct Parts {
    Pipeline& pipeline;
    Metrics& metrics;
    // Null if the sidecar takes none.
    PushIntake* pushes = nullptr;
  };

  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const rpc::Address& address,
                                                           Parts parts);
  virtual ~HttpServer() = default;

  // With the port that was chosen, if the address had 0.
  [[nodiscard]] virtual const std::string& address() const = 0;
};

}  // namespace graphsink
