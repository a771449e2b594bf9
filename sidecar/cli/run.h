#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "pipeline/pipeline.h"
#include "rpc/address.h"
#include "sources/topic_options.h"

namespace graphsink::cli {

struct RunOptions {
  // The source is the file if there is one, and otherwise the topics.
  std::string file;
  TopicOptions topics;

  // With neither, the store is the built-in one.
  std::optional<rpc::Address> store;
  std::vector<std::string> store_command;
  Duration store_timeout = std::chrono::seconds(30);

  PipelineOptions pipeline;
  rpc::Address listen;
  // Whether to run on if the address cannot be had.
  bool listen_optional = false;
  std::string export_path;
};

// Connects the parts, and runs the sidecar until it has a reason to stop.
absl::Status RunSidecar(RunOptions options);

}  // namespace graphsink::cli
