#pragma once

#include <cstdint>
#include <ostream>
#include <string>

#include "absl/status/statusor.h"
#include "kafka/options.h"

namespace graphsink {

// Writes each record of a JSON Lines file to the topic, in order, with its element key and the
// CloudEvents headers, and returns how many. A file with a bad line publishes nothing, and a stream
// publishes what came before it. Bad lines go to `report`.
absl::StatusOr<int64_t> Publish(const std::string& path, const kafka::Options& options,
                                const std::string& topic, std::ostream& report);

}  // namespace graphsink
