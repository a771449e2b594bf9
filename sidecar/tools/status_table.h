#pragma once

#include <string>

#include "absl/time/time.h"
#include "graphsink/v1/sink.pb.h"

namespace graphsink {

struct TableStyle {
  bool color = false;
  // Progress bars, and the time left.
  bool progress = false;
};

// The status as lines for a person.
std::string StatusTable(const v1::SinkStatusResponse& status, TableStyle style, absl::Time now);

}  // namespace graphsink
