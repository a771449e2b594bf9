#include "verify/verify.h"

#include <algorithm>
#include <array>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "delta/delta_json.h"
#include "verify/comparison.h"
#include "verify/repair.h"

namespace graphsink::verify {
namespace {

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
    repaired = Repair(differences, *subject.repair, subject.reader);
    if (!repaired.ok()) return repaired.status();
    absl::StrAppend(&summary, "; ", *repaired, " repaired");
    if (*repaired < std::ssize(differences))
      summary += "; delete the rest from the store, and repair again";
  }
  return Report{.passed = !stuck && *repaired == std::ssize(differences), .summary = summary};
}

}  // namespace graphsink::verify
