#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "kafka/options.h"
#include "pipeline/triage.h"

namespace graphsink {

// Fails only on wrong options.
absl::StatusOr<std::unique_ptr<DeadLetters>> OpenDeadLetterTopic(kafka::Options options,
                                                                 std::string topic,
                                                                 std::string sink_name);

}  // namespace graphsink
