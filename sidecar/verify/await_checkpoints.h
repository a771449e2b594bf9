#pragma once

#include "absl/status/status.h"
#include "pipeline/store.h"
#include "verify/topics.h"

namespace graphsink::verify {

// For Subject::await. It gives up when the checkpoints have not moved for `patience`.
absl::Status AwaitCheckpoints(Store& store, const Topics::Positions& ends, Duration patience);

}  // namespace graphsink::verify
