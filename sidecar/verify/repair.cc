#include "verify/repair.h"

#include <algorithm>
#include <span>

#include "absl/log/log.h"
#include "core/work.h"
#include "delta/printable.h"

namespace graphsink::verify {
namespace {

// Applies the differences' repairs with no ranges, and returns how many the store has now.
absl::StatusOr<int64_t> RepairSome(std::span<const Difference* const> differences, Store& store,
                                   GraphReader& reader) {
  const auto chunk = std::make_shared<Chunk>();
  GetQuery all{.include_deleted = true};
  for (const Difference* difference : differences) {
    chunk->deltas.push_back(difference->repair.value_or(Delta()));
    std::ranges::copy(difference->query.node_ids, std::back_inserter(all.node_ids));
    std::ranges::copy(difference->query.edges, std::back_inserter(all.edges));
  }
  chunk->EndRecord({}, 0);
  const Plan plan{.parts = {{.slices = {{.chunk = chunk, .end = 1}}}}};
  BatchBuilder builder;
  absl::Status applied = absl::AbortedError("");
  for (int tries = 0; tries < 20 && absl::IsAborted(applied); ++tries) {
    applied = store.Prepare(plan.Build(builder))().status();
  }
  if (absl::IsInvalidArgument(applied) && differences.size() > 1) {
    // What the store can never hold must not keep the rest out.
    absl::StatusOr<int64_t> first =
        RepairSome(differences.first(differences.size() / 2), store, reader);
    if (!first.ok()) return first;
    const absl::StatusOr<int64_t> second =
        RepairSome(differences.subspan(differences.size() / 2), store, reader);
    return second.ok() ? *first + *second : second;
  }
  if (absl::IsInvalidArgument(applied)) {
    LOG(WARNING) << "the store rejects a repair: " << Printable(applied.message());
    return 0;
  }
  if (!applied.ok())
    return absl::UnavailableError("the store fails on a repair: " + applied.ToString());
  const absl::StatusOr<Elements> now = reader.Get(all);
  if (!now.ok()) return now.status();
  Comparison after;
  for (const Delta& element : now->items()) after.AddStored(element);
  return std::ranges::count_if(differences, [&](const Difference* difference) {
    return after.StoredVersion(difference->query) >=
           (difference->expected ? difference->expected->version : kPlaceholderVersion);
  });
}

}  // namespace

absl::StatusOr<int64_t> Repair(const std::vector<Difference>& differences, Store& store,
                               GraphReader& reader) {
  constexpr size_t kBatchBytes = size_t{1} << 20;
  int64_t repaired = 0;
  std::vector<const Difference*> batch;
  size_t bytes = 0;
  for (const Difference& difference : differences) {
    if (difference.repair) {
      batch.push_back(&difference);
      bytes += difference.repair->WireBytes();
    }
    if (batch.empty() || (bytes < kBatchBytes && &difference != &differences.back())) continue;
    absl::StatusOr<int64_t> count = RepairSome(batch, store, reader);
    if (!count.ok()) return count;
    repaired += *count;
    batch.clear();
    bytes = 0;
  }
  return repaired;
}

}  // namespace graphsink::verify
