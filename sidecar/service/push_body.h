#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace graphsink {

// The records' values in the body of an HTTP push: JSON Lines, one JSON array, or one object on any
// number of lines. They point into `body`, which may be given room to spare.
absl::StatusOr<std::vector<std::string_view>> SplitPushBody(std::string& body);

}  // namespace graphsink
