#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "conformance/checks.h"
#include "delta/printable.h"

namespace graphsink::conformance {
namespace {

// A cycle with a loop, a branch, a placeholder, a deleted node and a deleted edge.
Rows SmallGraph() {
  return {Node("a", 1, "A"),
          Node("b", 1, "A:B"),
          Node("c", 1, "AB"),
          Dead(Node("x", 1)),
          Edge("ab", 1, "a", "T", "b"),
          Edge("ab", 1, "a", "U", "b"),
          Edge("bc", 1, "b", "T", "c"),
          Edge("ca", 1, "c", "U", "a"),
          Edge("aa", 1, "a", "T", "a"),
          Edge("cp", 1, "c", "T", "p"),
          Edge("ax", 1, "a", "T", "x"),
          Edge("xq", 1, "x", "T", "q"),
          Dead(Edge("ad", 1, "a", "T", "d"))};
}

// Reports a difference as the query's mistake, since other checks cover what is stored.
Verdict Asked(Trial& trial, const std::string& what, bool include_deleted,
              const Trial::Query& query) {
  const std::string name = what + (include_deleted ? ", include_deleted" : "");
  Verdict verdict = trial.CheckQuery(query, name);
  if (verdict && !verdict->sent.empty()) {
    verdict->why = absl::StrCat(name, " differs from what reader.proto says");
  }
  return verdict;
}

Verdict Gets(Trial& trial, bool include_deleted) {
  const GetQuery query{
      .node_ids = {trial.Id("a"), trial.Id("p"), trial.Id("x"), trial.Id("absent")},
      .edges = {{.id = trial.Id("ab")},
                {.id = trial.Id("ad")},
                {trial.Id("ax"), "T", trial.Id("a"), trial.Id("x")},
                {trial.Id("bc"), "U", trial.Id("b"), trial.Id("c")}},
      .include_deleted = include_deleted};
  return Asked(trial, "Get of a, p, x and absent, edges ab and ad by id, ax, and bc as type U",
               include_deleted, [&](GraphReader& reader) -> absl::StatusOr<Rows> {
                 const absl::StatusOr<Elements> found = reader.Get(query);
                 if (!found.ok()) return found.status();
                 return trial.Own(*found);
               });
}

Verdict Walks(Trial& trial, bool include_deleted) {
  for (const auto& [direction, word] :
       {std::pair(Direction::kOut, "out"), {Direction::kIn, "in"}, {Direction::kBoth, "both"}}) {
    for (const auto& [depth, types] :
         {std::pair<int32_t, std::vector<std::string>>(1, {}), {2, {}}, {9, {}}, {3, {"T"}}}) {
      const NeighborsQuery query{.node_id = trial.Id("a"),
                                 .direction = direction,
                                 .types = types,
                                 .depth = depth,
                                 .include_deleted = include_deleted};
      const auto walk = [&](GraphReader& reader) -> absl::StatusOr<Rows> {
        const absl::StatusOr<Neighborhood> found = reader.Neighbors(query);
        if (!found.ok()) return found.status();
        return trial.Own(found->elements);
      };
      const std::string what = absl::StrCat("Neighbors of a, direction ", word, ", depth ", depth,
                                            ", types [", absl::StrJoin(types, ","), "]");
      if (Verdict verdict = Asked(trial, what, include_deleted, walk)) return verdict;
    }
  }
  return std::nullopt;
}

Verdict Scans(Trial& trial, bool include_deleted) {
  for (ScanQuery query :
       {ScanQuery{}, {.labels = {"B"}}, {.types = {"U"}}, {.labels = {"A", "B"}, .types = {"T"}}}) {
    query.include_deleted = include_deleted;
    const std::string what = absl::StrCat("Scan of labels [", absl::StrJoin(query.labels, ","),
                                          "], types [", absl::StrJoin(query.types, ","), "]");
    if (Verdict verdict = Asked(trial, what, include_deleted, trial.Scan(query))) return verdict;
  }
  return std::nullopt;
}

Check OnSmallGraph(std::string name, Verdict (*ask)(Trial&, bool)) {
  return {.name = std::move(name), .run = [ask](Subject& subject) {
            Trial trial(subject);
            Verdict verdict = trial.Send(SmallGraph());
            if (!verdict) verdict = trial.Check(SmallGraph());
            if (!verdict) verdict = ask(trial, /*include_deleted=*/true);
            return verdict ? verdict : ask(trial, /*include_deleted=*/false);
          }};
}

Verdict WalkLimits(Subject& subject) {
  Trial trial(subject);
  if (Verdict verdict = trial.Send(SmallGraph())) return verdict;
  const auto outcome = [&](const char* id, int32_t limit) {
    const auto found = subject.reader.Neighbors({.node_id = trial.Id(id), .limit = limit});
    if (!found.ok()) return absl::StatusCodeToString(found.status().code());
    const auto edges =
        std::ranges::count(found->elements.items(), ElementKind::kEdge, &Delta::element);
    return absl::StrCat(edges, " edges", found->truncated ? ", truncated" : "");
  };
  for (const auto& [id, limit, expected] : {std::tuple("a", 3, "3 edges, truncated"),
                                            {"a", 4, "4 edges"},
                                            {"x", 9, "NOT_FOUND"},
                                            {"absent", 9, "NOT_FOUND"}}) {
    const std::string found = outcome(id, limit);
    if (found == expected) continue;
    return Failure{absl::StrCat("Neighbors of ", id, ", limit ", limit,
                                " differs from what reader.proto says"),
                   List({SmallGraph()}), expected, found};
  }
  return std::nullopt;
}

Verdict LongScan(Subject& subject) {
  constexpr int kPairs = 1200;
  const std::string properties = absl::StrCat(R"({"p":")", std::string(1000, 'x'), R"("})");
  Rows rows;
  for (int i = 0; i < kPairs; ++i) {
    const std::string id = absl::StrCat(i);
    rows.insert(rows.end(), {Node(id, 1, "A", properties), Edge(id, 1, id, "T", "0", properties)});
  }
  Trial trial(subject);
  if (Verdict verdict = trial.Send(rows)) return verdict;
  return Asked(trial, "Scan of everything", true, trial.Scan({.include_deleted = true}));
}

}  // namespace

Checks ReaderChecks() {
  return {OnSmallGraph("get", Gets),
          OnSmallGraph("neighbours by direction, type and depth", Walks),
          {.name = "neighbours of what is absent, and at the limit", .run = WalkLimits},
          OnSmallGraph("scan by label and type", Scans),
          {.name = "a scan of several pages", .run = LongScan}};
}

}  // namespace graphsink::conformance
