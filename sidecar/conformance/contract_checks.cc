#include <algorithm>
#include <limits>

#include "absl/strings/str_cat.h"
#include "conformance/checks.h"
#include "conformance/history.h"

namespace graphsink::conformance {
namespace {

using namespace std::string_literals;

constexpr int64_t kTwoTo53 = int64_t{1} << 53;

Check Story(std::string name, History history) {
  return {.name = std::move(name), .run = [history = std::move(history)](Subject& subject) {
            return RunHistory(subject, history);
          }};
}

Row Link(int64_t version, std::string properties = "{}") {
  return Edge("e", version, "a", "T", "b", std::move(properties));
}

Checks VersionStories() {
  const Rows ends = {Node("a", 1), Node("b", 1)};
  return {
      Story("a node is stored", {{Node("a", 1, "A:B", R"({"p":1})"), Node("b", 0)}}),
      Story("an edge is stored", {ends, {Link(0, R"({"p":1})")}}),
      Story("a higher version replaces labels and properties whole",
            {ends,
             {Node("a", 2, "A:B", R"({"p":1,"q":1})"), Link(2, R"({"p":1,"q":1})")},
             {Node("a", 3, "B:C", R"({"q":2})"), Link(3, R"({"q":2})")},
             {Node("a", 10), Link(10)}}),
      Story("a lower version changes nothing",
            {{Node("a", 10, "A", R"({"p":1})"), Node("b", 1), Link(10, R"({"p":1})")},
             {Node("a", 9, "B", R"({"p":2})"), Link(9, R"({"p":2})")},
             {Dead(Node("a", 9)), Dead(Link(9))}}),
      Story("on a tie the first stays",
            {{Node("a", 5, "A", R"({"p":1})"), Node("b", 1), Link(5, R"({"p":1})")},
             {Node("a", 5, "B", R"({"p":2})"), Link(5, R"({"p":2})")},
             {Dead(Node("a", 5)), Dead(Link(5))}}),
      Story("versions are exact", {{Node("a", kTwoTo53), Link(kTwoTo53)},
                                   {Node("a", kTwoTo53 + 1), Link(kTwoTo53 + 1)},
                                   {Node("a", std::numeric_limits<int64_t>::max() - 1)},
                                   {Node("a", std::numeric_limits<int64_t>::max())}}),
  };
}

Checks TombstoneStories() {
  const Rows graph = {Node("a", 1, "A", R"({"p":1})"), Node("b", 1), Link(1, R"({"p":1})")};
  return {
      Story("a tombstone marks and clears", {graph, {Dead(Link(2))}, {Dead(Node("a", 2))}}),
      Story("a node's tombstone leaves its edges", {graph, {Dead(Node("a", 2))}}),
      Story("a late delta does not revive", {{Dead(Node("a", 5)), Dead(Link(5))}, graph}),
      Story("a newer delta revives",
            {graph, {Dead(Node("a", 2)), Dead(Link(2))}, {Node("a", 3, "B"), Link(3)}}),
  };
}

Checks IdentityStories() {
  return {
      Story("an edge makes placeholders", {{Link(1), Edge("loop", 1, "c", "T", "c")}}),
      Story("an edge's tombstone makes placeholders", {{Dead(Link(1))}}),
      Story("version 0 replaces a placeholder",
            {{Link(1)}, {Node("a", 0, "A"), Dead(Node("b", 0))}}),
      Story("a placeholder never overwrites a node",
            {{Node("a", 0, "A", R"({"p":1})"), Dead(Node("b", 0))}, {Link(7)}}),
      Story(
          "an edge is its type, endpoints and id",
          {{Node("a", 1), Node("b", 1), Node("c", 1), Link(5)},
           {Edge("e", 4, "a", "U", "b"), Edge("e", 6, "a", "T", "c"), Edge("e", 3, "c", "T", "b")},
           {Edge("e", 2, "b", "T", "a"), Edge("f", 1, "a", "T", "b")},
           {Dead(Edge("e", 9, "a", "U", "b"))}}),
      Story("the parts of an identity do not run together",
            {{Edge("x", 1, "a:b", "T", "c"), Edge("x", 2, "a", "T", "b:c"),
              Edge("c|x", 3, "a", "T", "b"), Edge("x", 4, "a", "T", "b|c")}}),
      Story("nodes and edges are separate id spaces", {{Node("e", 5)}, {Link(1)}, {Dead(Link(9))}}),
  };
}

Checks ValueStories() {
  Rows odd_ids;
  for (const char* id : {"a", "A", "a ", " a", "\u00e9", "e\u0301", "😀", "1", "01", "1.0",
                         "'\"`\\", "a\nb\t", "%s $1 ? {x} _%", "'); DROP TABLE nodes; --"}) {
    odd_ids.push_back(Node(id, std::ssize(odd_ids)));
    odd_ids.push_back(Edge(id, std::ssize(odd_ids), id, "T", "a"));
  }
  return {
      Story("numbers keep their type and value",
            {{Node("max", 1, "", R"({"p":9223372036854775807,"q":-9223372036854775808})"),
              Node("odd", 1, "", R"({"p":9007199254740993,"q":[9007199254740993,0,-1]})"),
              Node("float", 1, "", R"({"p":0.1,"q":1.5E-7,"r":[0.30000000000000004,-2.5]})"),
              Node("tiny", 1, "", R"({"p":5e-324,"q":4503599627370495.5})"),
              Link(1, R"({"p":9223372036854775807,"q":0.1})")}}),
      Story("each kind of property comes back",
            {{Node("a", 1, "", R"({"t":true,"f":false,"bs":[true],"ss":["","1"],"n":"1","e":""})"),
              Node("b", 1, "", "{ \"spaced\" :\n[ 1 , 2 ]\t}")}}),
      Story("ids are compared exactly", {odd_ids}),
      Story("odd text stays text",
            {{Node("a", 1, "MATCH:_x:select", R"({"s":"\"'`\\ \n\u001f žluť 😀 \ud83d\ude00"})"),
              Node("b", 1, "Case:case", R"({"a b":1,"a.b":2,"`":3,"\"":4,"$x":5,"P":6,"p":7})"),
              Edge("e", 1, "a", "order", "b",
                   R"({"version":1,"type":"x","from":"y","labels":"z"})")}}),
  };
}

// With a trial's prefix, no id would look like a number or begin with a space.
Verdict NumberLikeIds(Subject& subject) {
  const std::string number = absl::StrCat(subject.run_number);
  Rows rows;
  for (const std::string& id : {number, "0" + number, number + ".0", " " + number, number + " "}) {
    rows.push_back(Node(id, std::ssize(rows)));
  }
  Trial trial(subject, /*bare_ids=*/true);
  Verdict verdict = trial.Send(rows);
  if (!verdict) verdict = trial.Check(rows);
  if (verdict && verdict->expected != "OK")
    verdict->why = "ids are text; do not trim them or keep them as numbers";
  return verdict;
}

// A database may be unable to hold these. Then it must say so, and alter nothing to fit.
Verdict StoredWholeOrRejected(Subject& subject) {
  constexpr size_t kLongId = 20'000;
  constexpr size_t kLargeText = size_t{15} << 20;
  Trial trial(subject);
  Rows kept = {Node("a", 1, "A")};
  if (Verdict verdict = trial.Send(kept)) return verdict;
  std::mt19937_64 random(subject.seed);
  int32_t partition = 0;
  std::string long_id;
  while (long_id.size() < kLongId) absl::StrAppend(&long_id, absl::Hex(random()));
  for (const Row& row :
       {Node("a\0"s, 2), Node("nul", 1, "", R"({"p":"a\u0000b"})"),
        Node("unnamed", 1, "", R"({"":1})"), Node(long_id, 1), Node(long_id + "x", 2),
        Node("large", 1, "", absl::StrCat(R"({"p":")", std::string(kLargeText, 'x'), R"("})"))}) {
    const Range range = trial.RangeOf(partition++, 0, 1);
    const absl::Status status = trial.Call({row}, {range}).status();
    if (absl::IsInvalidArgument(status)) {
      const auto checkpoint = trial.CheckpointOf(range.to.key);
      if (!checkpoint.ok()) return Expect(checkpoint.status(), "Status");
      if (checkpoint->value_or(Checkpoint()).position.offset == 0) continue;
      return Failure{"a batch that fails must not move its checkpoint", List({{row}}),
                     "no checkpoint, after INVALID_ARGUMENT", "a checkpoint past the row"};
    }
    if (Verdict verdict = Expect(status, "ApplyDelta")) {
      verdict->sent = List({{row}});
      verdict->expected = "OK, or INVALID_ARGUMENT if the store can never hold the row";
      return verdict;
    }
    trial.Mirror({row});
    kept.push_back(row);
  }
  return trial.Check(kept);
}

Verdict LargeBatches(Subject& subject) {
  constexpr size_t kMostBatches = 50;
  const size_t count = std::min<size_t>(20'000, kMostBatches * Trial(subject).BatchRows(SIZE_MAX));
  Rows rows;
  for (size_t i = 0; i < count / 2; ++i) {
    const std::string id = absl::StrCat(i);
    rows.push_back(Node(id, 1, absl::StrCat("L", i % 40), absl::StrCat(R"({"i":)", i, "}")));
    rows.push_back(Edge(id, 1, "hub", absl::StrCat("T", i % 40), absl::StrCat(i + 7)));
  }
  return RunHistory(subject, {rows, rows});
}

// With no ties, the order of the rows and any repeats must not matter.
Verdict Shuffles(Subject& subject) {
  std::mt19937_64 random(subject.seed);
  History rows;
  for (const Rows& batch : RandomHistory(random)) {
    for (Row row : batch) {
      row.version = std::ssize(rows);
      rows.insert(rows.end(), 1 + random() % 2, {row});
    }
  }
  for (int round = 0; round < 2; ++round) {
    std::ranges::shuffle(rows, random);
    if (Verdict verdict = RunHistory(subject, rows)) return verdict;
  }
  return std::nullopt;
}

Verdict RandomHistories(Subject& subject) {
  constexpr int kHistories = 40;
  std::mt19937_64 random(subject.seed);
  for (int i = 0; i < kHistories; ++i) {
    if (Verdict verdict = RunHistory(subject, RandomHistory(random))) return verdict;
  }
  return std::nullopt;
}

}  // namespace

Checks ContractChecks() {
  Checks checks;
  for (Checks stories : {VersionStories(), TombstoneStories(), IdentityStories(), ValueStories()}) {
    std::ranges::move(stories, std::back_inserter(checks));
  }
  checks.push_back({.name = "ids that look like numbers stay text", .run = NumberLikeIds});
  checks.push_back(
      {.name = "what a database cannot hold is rejected", .run = StoredWholeOrRejected});
  checks.push_back({.name = "large batches, sent twice", .run = LargeBatches});
  checks.push_back({.name = "shuffles and repeats", .run = Shuffles});
  checks.push_back({.name = "random histories", .run = RandomHistories});
  return checks;
}

}  // namespace graphsink::conformance
