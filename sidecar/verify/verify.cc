#include "verify/verify.h"

#include <algorithm>
#include <array>
#include <thread>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "core/work.h"
#include "delta/delta_json.h"
#include "verify/comparison.h"

namespace graphsink::verify {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::string_view, 3> kKindNames = {"missing", "extra", "differing"};

absl::Status List(const Difference& difference, GraphReader& reader, std::ostream& out) {
  const absl::StatusOr<Elements> stored = reader.Get(difference.query);
  if (!stored.ok()) return stored.status();
  const bool node = difference.query.edges.empty();
  out << R"({"problem":")" << kKindNames.at(static_cast<size_t>(difference.kind))
      << R"(","element":")" << (node ? "node" : "edge") << R"(","id":)"
      << JsonString(node ? difference.query.node_ids.front() : difference.query.edges.front().id);
  DeltaWriter writer;
  if (difference.expected) {
    out << R"(,"topic":)" << writer.AsElement(*difference.expected).value_or("null");
  }
  if (!stored->items().empty()) {
    out << R"(,"store":)" << writer.AsElement(stored->items().front()).value_or("null");
  }
  out << "}\n";
  return absl::OkStatus();
}

// Applies the differences' repairs with no ranges, and returns how many the store has now.
absl::StatusOr<int64_t> RepairSome(std::span<const Difference* const> differences,
                                   const Subject& subject) {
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
    applied = subject.repair->Prepare(plan.Build(builder))().status();
  }
  if (absl::IsInvalidArgument(applied) && differences.size() > 1) {
    // What the store can never hold must not keep the rest out.
    absl::StatusOr<int64_t> first = RepairSome(differences.first(differences.size() / 2), subject);
    if (!first.ok()) return first;
    const absl::StatusOr<int64_t> second =
        RepairSome(differences.subspan(differences.size() / 2), subject);
    return second.ok() ? *first + *second : second;
  }
  if (absl::IsInvalidArgument(applied)) {
    LOG(WARNING) << "the store rejects a repair: " << Printable(applied.message());
    return 0;
  }
  if (!applied.ok())
    return absl::UnavailableError("the store fails on a repair: " + applied.ToString());
  const absl::StatusOr<Elements> now = subject.reader.Get(all);
  if (!now.ok()) return now.status();
  Comparison after;
  for (const Delta& element : now->items()) after.AddStored(element);
  return std::ranges::count_if(differences, [&](const Difference* difference) {
    return after.StoredVersion(difference->query) >=
           (difference->expected ? difference->expected->version : kPlaceholderVersion);
  });
}

absl::StatusOr<int64_t> Repair(const std::vector<Difference>& differences, const Subject& subject) {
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
    absl::StatusOr<int64_t> count = RepairSome(batch, subject);
    if (!count.ok()) return count;
    repaired += *count;
    batch.clear();
    bytes = 0;
  }
  return repaired;
}

struct Reading {
  // Records that give no deltas.
  int64_t bad = 0;
  bool store_was_behind = false;
};

absl::StatusOr<Reading> Compare(Topics& topics, const Subject& subject, Comparison& comparison) {
  absl::StatusOr<Topics::Positions> due = topics.Ends();
  if (!due.ok()) return due.status();
  Reading reading;
  if (absl::Status behind = subject.await(*due); absl::IsDeadlineExceeded(behind)) {
    reading.store_was_behind = true;
    LOG(WARNING) << "the store is behind, and what it lacks will be listed: " << behind.message();
  } else if (!behind.ok()) {
    return behind;
  }
  absl::Status status = subject.reader.Scan({.include_deleted = true}, [&](const Elements& page) {
    for (const Delta& element : page.items()) comparison.AddStored(element);
    return absl::OkStatus();
  });
  if (!status.ok()) return status;
  status = topics.Read([&](const Record& record, const absl::Status& error, auto deltas) {
    reading.bad += error.ok() ? 0 : 1;
    const int64_t end = (*due)[{.source = std::string(record.topic), .number = record.partition}];
    for (const Delta& delta : deltas) comparison.AddPublished(delta, record.position.offset < end);
  });
  if (!status.ok()) return status;
  return reading;
}

// The furthest of the sinks' checkpoints. A sink's earlier versions say nothing of its replay.
Topics::Positions Latest(const std::vector<Checkpoint>& checkpoints) {
  std::map<std::string_view, int32_t> versions;
  for (const Checkpoint& checkpoint : checkpoints) {
    int32_t& version = versions[checkpoint.key.sink_name];
    version = std::max(version, checkpoint.key.sink_version);
  }
  Topics::Positions latest;
  for (const Checkpoint& checkpoint : checkpoints) {
    if (checkpoint.key.sink_version < versions[checkpoint.key.sink_name]) continue;
    int64_t& at = latest[{.source = checkpoint.source_name, .number = checkpoint.key.partition}];
    at = std::max(at, checkpoint.position.offset);
  }
  return latest;
}

}  // namespace

absl::StatusOr<Report> Verify(Topics& topics, const Subject& subject, int64_t limit,
                              std::ostream& out) {
  Comparison comparison;
  const absl::StatusOr<Reading> reading = Compare(topics, subject, comparison);
  if (!reading.ok()) return reading.status();
  const std::vector<Difference> differences = comparison.Differences();
  for (int64_t i = 0; i < std::min(limit, std::ssize(differences)); ++i) {
    if (absl::Status listed = List(differences[i], subject.reader, out); !listed.ok())
      return listed;
  }

  std::string summary = absl::StrCat(comparison.stored(), " elements in the store");
  for (size_t kind = 0; kind < kKindNames.size(); ++kind) {
    const auto count =
        std::ranges::count(differences, static_cast<Difference::Kind>(kind), &Difference::kind);
    absl::StrAppend(&summary, kind == 0 ? ": " : ", ", count, " ", kKindNames[kind]);
  }
  if (const int64_t count = comparison.InFlight(); count > 0) {
    absl::StrAppend(&summary, "; ", count, " changed on the topic during the check");
  }
  // Bad records are no difference only if the store has passed them.
  const bool stuck = reading->bad > 0 && reading->store_was_behind;
  if (reading->bad > 0) {
    absl::StrAppend(&summary, "; ", reading->bad, " bad records ",
                    stuck ? "that the store may be held on (if they are events, give --mapping)"
                          : "were left out");
  }
  if (std::ssize(differences) > limit) summary += "; raise --limit to list them all";
  absl::StatusOr<int64_t> repaired = 0;
  if (subject.repair != nullptr) {
    if (repaired = Repair(differences, subject); !repaired.ok()) return repaired.status();
    absl::StrAppend(&summary, "; ", *repaired, " repaired");
    if (*repaired < std::ssize(differences))
      summary += "; delete the rest from the store, and repair again";
  }
  return Report{.passed = !stuck && *repaired == std::ssize(differences), .summary = summary};
}

absl::Status AwaitCheckpoints(Store& store, const Topics::Positions& ends, Duration patience) {
  Topics::Positions seen;
  for (Instant moved = Clock::now();; std::this_thread::sleep_for(100ms)) {
    const absl::StatusOr<StoreReport> report = store.Status();
    absl::Status verdict = report.status();
    if (report.ok() && !report->serving) {
      verdict = absl::UnavailableError("the store is not serving: " + Printable(report->detail));
    }
    if (!verdict.ok()) {
      // However short the patience, a store needs time to start.
      if (Clock::now() - moved < std::max<Duration>(patience, 30s)) continue;
      return absl::UnavailableError(verdict.message());
    }
    Topics::Positions saved = Latest(report->checkpoints);
    // Only a partition that is behind counts as moving, since the others may move for ever.
    Topics::Positions behind;
    for (const auto& [id, end] : ends) {
      if (saved[id] < end) behind[id] = saved[id];
    }
    if (behind.empty()) return absl::OkStatus();
    if (std::exchange(seen, behind) != behind) moved = Clock::now();
    if (Clock::now() - moved < patience) continue;
    const auto& [id, at] = *behind.begin();
    return absl::DeadlineExceededError(absl::StrCat(Describe(id, SourceKind::kTopic),
                                                    " stays at offset ", at, ", of ", ends.at(id)));
  }
}

}  // namespace graphsink::verify
