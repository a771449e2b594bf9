#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"

namespace graphsink::kafka {

// librdkafka's settings, in the order that they apply. A value may be a secret.
using Settings = std::vector<std::pair<std::string, std::string>>;

class Credentials;
std::shared_ptr<Credentials> NewCredentials();

struct Options {
  std::string brokers;
  // The user's, which override our defaults.
  Settings settings;
  // Whether consumers hand over headers, which are slow to read.
  bool read_headers = false;
  // Settings whose values are in files: each a key and a path. They override `settings`.
  Settings secret_files;
  // Opened by the first client, and shared by copies, so that a client which is made in the middle
  // of a rotation gets the last good files.
  std::shared_ptr<Credentials> credentials = NewCredentials();
};

// Refuses addresses that are malformed, settings that librdkafka does not know, and those that
// graphsink's promises depend on.
absl::Status Check(const Options& options);

absl::Status CheckTopicName(std::string_view name);

}  // namespace graphsink::kafka
