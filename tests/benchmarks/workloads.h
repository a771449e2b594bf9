// Seeded streams of graph deltas.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace graphsink::bench {

struct Record {
  std::string key;
  std::string value;
  // The id of the entity that would have published it.
  std::string subject;
};

// Each call returns the next record. Versions rise from one to the next.
using Workload = std::function<Record()>;

// Returns "carts", "hot", "hubs", "wide" or the events of "enrollments", or nothing for another
// name. `deltas` is how many records will be drawn, which sets the size of the graph. The same
// arguments give the same records on any machine.
std::optional<Workload> MakeWorkload(std::string_view name, uint64_t deltas, uint64_t seed);

}  // namespace graphsink::bench
