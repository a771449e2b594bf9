#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "mapping/mapping.h"
#include "pipeline/pipeline.h"
#include "rpc/address.h"
#include "sources/line_format.h"
#include "sources/topic_options.h"

namespace graphsink::cli {

struct RunOptions {
  // The source is the file if there is one, and otherwise the topics if there are any.
  std::string file;
  LineFormat line_format = LineFormat::kDeltas;
  TopicOptions topics;

  // With no mapping and no consumer, records are deltas.
  std::shared_ptr<const Mapping> mapping;
  std::optional<rpc::Address> consumer;
  bool command_is_consumer = false;

  // With none of these, and no command that is the store, the store is the built-in one.
  std::optional<rpc::Address> store;
  std::string store_topic;
  Duration store_timeout = std::chrono::seconds(30);

  // What follows `--`.
  std::vector<std::string> command;
  std::string dead_letter_topic;

  PipelineOptions pipeline;
  rpc::Address listen;
  // Whether to run on if the address cannot be had.
  bool listen_optional = false;
  std::optional<rpc::Address> http;
  std::string export_path;
};

// Empty if the options fit together.
std::string_view MistakeIn(const RunOptions& options);

// Connects the parts, and runs the sidecar until it has a reason to stop.
absl::Status RunSidecar(RunOptions options);

}  // namespace graphsink::cli
