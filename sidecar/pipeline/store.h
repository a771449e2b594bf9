#pragma once

#include <functional>

#include "absl/status/statusor.h"
#include "core/events.h"
#include "delta/batch.h"

namespace graphsink {

// Where deltas go. store.proto gives the rules and the error codes. Any thread may call it.
class Store {
 public:
  // Applies a batch and returns its stale rows.
  using Call = std::function<absl::StatusOr<RowIndexes>()>;

  virtual ~Store() = default;

  // An error's message says what is wrong and what to do.
  virtual absl::StatusOr<StoreReport> Status() = 0;

  // Does what can be done before the batch's turn, such as encoding it. The call is made at most
  // once, while `batch` is still valid.
  virtual Call Prepare(const Batch& batch) = 0;

  // Makes running and later calls fail at once.
  virtual void Cancel() {}
};

}  // namespace graphsink
