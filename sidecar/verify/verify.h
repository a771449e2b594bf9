#pragma once

#include <cstdint>
#include <functional>
#include <ostream>

#include "absl/status/statusor.h"
#include "delta/graph_reader.h"
#include "pipeline/store.h"
#include "verify/report.h"
#include "verify/topics.h"

namespace graphsink::verify {

struct Subject {
  GraphReader& reader;
  // Gives the store time to get to these ends. If it says why it has not, the check goes on.
  std::function<absl::Status(const Topics::Positions&)> await;
  // If set, it is given what it lacks.
  Store* repair = nullptr;
};

// Lists the elements, `limit` at most, in which a store differs from its topics.
absl::StatusOr<Report> Verify(Topics& topics, const Subject& subject, int64_t limit,
                              std::ostream& out);

}  // namespace graphsink::verify
