#pragma once

#include <memory>
#include <string>

#include "core/status.h"
#include "pipeline/pipeline.h"

namespace graphsink {

// Prometheus metrics. They are open to all, so no label holds a key or a message. Any thread may
// call it.
class Metrics {
 public:
  explicit Metrics(const std::string& sink_name);
  ~Metrics();

  void Observe(const CallSample& call);

  // In Prometheus's text format.
  std::string Text(const SinkStatus& status);

 private:
  struct Calls;

  const std::string sink_name_;
  const std::unique_ptr<Calls> calls_;
};

}  // namespace graphsink
