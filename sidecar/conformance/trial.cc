#include "conformance/trial.h"

#include <algorithm>
#include <set>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/scheduler.h"
#include "delta/batch_builder.h"
#include "delta/printable.h"

namespace graphsink::conformance {

Verdict Expect(const absl::Status& status, std::string_view call) {
  if (status.ok()) return std::nullopt;
  return Failure{.why = absl::StrCat(call, absl::IsResourceExhausted(status)
                                               ? " failed; raise the receive limit to 64 MiB"
                                               : " must succeed"),
                 .expected = "OK",
                 .found = Printable(status.ToString())};
}

Trial::Trial(Subject& subject, bool bare_ids)
    : subject_(subject),
      name_(absl::StrCat("conformance-", subject.run_number, "-", ++subject.trials)),
      prefix_(bare_ids ? "" : name_ + "/") {}

Range Trial::RangeOf(int32_t partition, int64_t from, int64_t to) const {
  return {.from = from,
          .to = {.key = {.sink_name = "conformance",
                         .sink_version = 1,
                         .source_id = name_,
                         .partition = partition},
                 .source_name = "conformance",
                 .position = {.offset = to}}};
}

absl::StatusOr<RowIndexes> Trial::Apply(Store& store, const Rows& rows,
                                        std::vector<Range> ranges) const {
  Rows named = rows;
  const auto chunk = std::make_shared<Chunk>();
  for (Row& row : named) {
    for (std::string* id : {&row.id, &row.from, &row.to}) {
      if (!id->empty()) *id = Id(*id);
    }
    chunk->deltas.push_back(row.View());
  }
  chunk->EndRecord({}, 0);
  const Slice slice{.chunk = chunk, .end = 1};
  const std::span<const Slice> part(&slice, 1);
  BatchBuilder builder;
  return store.Prepare(builder.Build({&part, 1}, std::move(ranges)))();
}

absl::StatusOr<RowIndexes> Trial::Call(const Rows& rows, const std::vector<Range>& ranges) {
  constexpr int kMostTries = 100;
  for (int tries = 1;; ++tries) {
    absl::StatusOr<RowIndexes> result = Apply(subject_.store, rows, ranges);
    // A try that was aborted may have applied some rows, which are stale now.
    if (result.ok() && tries > 1) result->clear();
    if (!absl::IsAborted(result.status()) || tries == kMostTries) return result;
    std::this_thread::sleep_for(std::chrono::milliseconds(tries));
  }
}

RowIndexes Trial::Mirror(const Rows& rows) {
  sent_.push_back(rows);
  return Apply(reference_, rows, {}).value();
}

size_t Trial::BatchRows(size_t wanted) const {
  constexpr size_t kSmallRowBytes = 160;
  const BatchLimits limits = LimitsFor(subject_.report);
  return std::max<size_t>(1, std::min({wanted, limits.rows, limits.bytes / kSmallRowBytes}));
}

Verdict Trial::Send(const Rows& rows) {
  const BatchLimits limits = LimitsFor(subject_.report);
  Rows batch;
  size_t bytes = 0;
  for (const Row& row : rows) {
    const size_t row_bytes = row.View().WireBytes() + 3 * prefix_.size();
    if (!batch.empty() && (batch.size() == limits.rows || bytes + row_bytes > limits.bytes)) {
      if (Verdict verdict = SendOne(std::exchange(batch, {}))) return verdict;
      bytes = 0;
    }
    batch.push_back(row);
    bytes += row_bytes;
  }
  return SendOne(batch);
}

Verdict Trial::SendOne(const Rows& rows) {
  // These batches have no range, as a stream's have none. Otherwise each of a shrinking's many
  // trials would leave a checkpoint behind.
  absl::StatusOr<RowIndexes> stale = Call(rows, {});
  const RowIndexes expected = Mirror(rows);
  Verdict verdict = Expect(stale.status(), "ApplyDelta");
  if (stale.ok()) std::ranges::sort(*stale);
  if (stale.ok() && !std::ranges::includes(expected, *stale)) {
    // What the store holds says more about a mistake than its count does.
    if (Verdict state = Check(rows)) return state;
    verdict = {.why =
                   "stale_rows must list only stale rows, counted through the node groups "
                   "and then the edge groups",
               .expected = absl::StrCat("[", absl::StrJoin(expected, ", "), "]"),
               .found = absl::StrCat("[", absl::StrJoin(*stale, ", "), "]")};
  }
  if (verdict) verdict->sent = List(sent_);
  return verdict;
}

Verdict Trial::Check(const Rows& rows) {
  std::set<Row::Identity> identities;
  for (const Row& row : rows) {
    identities.insert(row.identity());
    if (row.is_node()) continue;
    identities.insert({Node(row.from, 0).identity(), Node(row.to, 0).identity()});
  }
  // Few enough that the answer fits gRPC's default limit.
  constexpr size_t kElementsAGet = 500;
  std::vector<GetQuery> queries;
  size_t count = 0;
  for (const auto& [element, id, type, from, to] : identities) {
    if (count++ % kElementsAGet == 0) queries.push_back({.include_deleted = true});
    if (element == ElementKind::kNode) {
      queries.back().node_ids.push_back(Id(id));
    } else {
      queries.back().edges.push_back({.id = Id(id), .type = type, .from = Id(from), .to = Id(to)});
    }
  }
  const auto get = [&](GraphReader& reader) -> absl::StatusOr<Rows> {
    Rows found;
    for (const GetQuery& query : queries) {
      const absl::StatusOr<Elements> elements = reader.Get(query);
      if (!elements.ok()) return elements.status();
      std::ranges::move(Own(*elements), std::back_inserter(found));
    }
    return found;
  };
  return CheckQuery(get, "Get");
}

Verdict Trial::CheckQuery(const Query& query, std::string_view name) {
  const absl::StatusOr<Rows> found = query(subject_.reader);
  if (!found.ok()) return Expect(found.status(), name);
  return Compare(query(reference_).value(), *found, sent_);
}

Trial::Query Trial::Scan(ScanQuery query) const {
  return [this, query = std::move(query)](GraphReader& reader) -> absl::StatusOr<Rows> {
    Rows rows;
    absl::Status status = reader.Scan(query, [&](const Elements& page) {
      std::ranges::move(Own(page), std::back_inserter(rows));
      return absl::OkStatus();
    });
    if (!status.ok()) return status;
    return rows;
  };
}

Rows Trial::Own(const Elements& elements) const {
  Rows rows;
  for (Delta element : elements.items()) {
    if (!absl::ConsumePrefix(&element.id, prefix_)) continue;
    absl::ConsumePrefix(&element.from, prefix_);
    absl::ConsumePrefix(&element.to, prefix_);
    rows.push_back(Row::Of(element));
  }
  return rows;
}

absl::StatusOr<std::optional<Checkpoint>> Trial::CheckpointOf(const CheckpointKey& key) {
  const absl::StatusOr<StoreReport> report = subject_.store.Status();
  if (!report.ok()) return report.status();
  if (!report->serving) {
    return absl::UnavailableError(absl::StrCat("the store is not serving: ", report->detail));
  }
  if (std::ranges::count(report->checkpoints, key, &Checkpoint::key) > 1) {
    return absl::DataLossError("it lists two checkpoints under one key");
  }
  const auto found = std::ranges::find(report->checkpoints, key, &Checkpoint::key);
  if (found == report->checkpoints.end()) return std::nullopt;
  return *found;
}

}  // namespace graphsink::conformance
