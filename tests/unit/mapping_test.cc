#include <gmock/gmock.h>

#include <set>

#include "mapping_support.h"

namespace graphsink::test {
namespace {

using ::testing::HasSubstr;

std::string OneNode(std::string_view node, std::string_view version = "1") {
  return absl::StrCat("{version: ", version, ", nodes: {n: {", node, "}}}");
}

int64_t TimeVersion(std::string_view time, int64_t offset = 0, std::string_view more = "") {
  const std::string value = absl::StrCat(R"({"at":)", time, "}");
  const Mapped mapped = MapRecord(OneNode("id: x", absl::StrCat("{timestamp: at", more, "}")),
                                  {.position = {.offset = offset}, .value = value});
  return mapped.versions.empty() ? -1 : mapped.versions.front();
}

std::string Fingerprint(std::string_view rules) {
  return ParseRules(rules).value()->Fingerprint("a");
}

TEST(MappingTest, DifferentValuesGiveDifferentIds) {
  const std::vector<std::string> values = {"",  "a",   "/",   "a/",    "/a",    "%",
                                           "|", "%2F", "a|a", R"(\\)", R"(\\|)"};
  std::set<std::string> nodes;
  std::set<std::string> edges;
  for (const std::string& a : values) {
    for (const std::string& b : values) {
      const std::string event = absl::StrCat(R"({"a":")", a, R"(","b":")", b, "\"}");
      nodes.insert(Map(OneNode(R"(id: "{a|''}/{b|''}")"), event));
      edges.insert(Map(R"({version: 1, edges: {from: "{a|'x'}", type: T, to: "{b|'x'}"}})", event));
    }
  }
  EXPECT_EQ(nodes.size(), values.size() * values.size());
  EXPECT_EQ(edges.size(), nodes.size());
}

TEST(MappingTest, SpellsIds) {
  const std::string rule = OneNode(R"(id: "x:{a}/{b.c}")");
  EXPECT_EQ(Map(rule, R"({"a":"p/q:%","b":{"c":1.0}})"), "x:p%2Fq:%25/1");
  EXPECT_THAT(Map(rule, R"({"a":1.5,"b":{"c":1}})"), HasSubstr("'a' must be text, a whole"));
  EXPECT_THAT(Map(rule, R"({"a":""})"), HasSubstr("'a' is empty"));
  EXPECT_THAT(Map(rule, R"({"a":null})"), HasSubstr("'a' is null"));
  EXPECT_THAT(Map(rule, R"({"a":1})"), HasSubstr("'b.c' is missing"));
  EXPECT_THAT(Map(rule, R"({"a":1,"a":2})"), HasSubstr("'a' is given twice"));
}

TEST(MappingTest, WritesPropertiesThatAStoreCanHold) {
  const std::string all = OneNode(R"(id: "{id}", properties: ["*", {b: a}], except: z)");
  EXPECT_EQ(
      Map(all, R"({"id":1,"a":2.0,"n":null,"e":[],"l":[1,2],"m":[1,"x"],"o":{"k":"\n"},"z":1})"),
      R"(1 {"b":2,"l":[1,2],"m":"[1,\"x\"]","o":"{\"k\":\"\\u000A\"}"})");
  EXPECT_EQ(Map(all, R"({"id":1,"big":1e30,"z":"\ud800"})"), R"(1 {"big":"1e30"})");
  EXPECT_THAT(Map(all, R"({"id":1,"s":"\ud800"})"), HasSubstr("'s' has a lone surrogate"));
  EXPECT_THAT(Map(all, R"({"id":1,"a":1,"b":2})"), HasSubstr("'b' is given twice"));
  EXPECT_THAT(Map(all, R"({"id":1,"_version":2})"), HasSubstr("'_version' is reserved"));
}

TEST(MappingTest, ChoosesRulesAndLabelsByFields) {
  const std::string_view rule =
      R"({when: {kind: [a, 2]}, version: 1, nodes: {n: {id: x, labels: [Z, "{tags}"]}}})";
  EXPECT_EQ(Map(rule, R"({"kind":2.0,"tags":["B","A","Z"]})"), "x A:B:Z");
  EXPECT_EQ(Map(rule, R"({"kind":"other"})"), "");
  EXPECT_THAT(Map(rule, "{}"), HasSubstr("'kind' is missing"));
  EXPECT_THAT(Map(rule, R"({"kind":"a","tags":"a b"})"), HasSubstr("must be an identifier"));
}

TEST(MappingTest, ResolvesReferencesBetweenItems) {
  const std::string_view rule = R"({version: 1, nodes: {v: {each: vs, ref: id, id: "{name}"}},
      edges: {each: es, from: "v[a]", type: "{$value.type}", to: "v[b]"}})";
  const std::string start = R"({"type":"T","vs":[{"id":1,"name":"p"},{"id":2,"name":"q"}],"es":)";
  EXPECT_EQ(Map(rule, start + R"([{"a":2,"b":1},{"a":1,"b":1}]})"), "p; q; T|q|p; T|p|p");
  EXPECT_THAT(Map(rule, start + R"([{"a":2,"b":3}]})"), HasSubstr("es[0]: field 'b' is '3', and"));
  EXPECT_THAT(Map(rule, R"({"vs":[{"id":1,"name":"p"},{"id":1,"name":"q"}]})"),
              HasSubstr("two different items"));
}

TEST(MappingTest, RetiresWhatADeleteOrAChangeNames) {
  const std::string_view rule = R"({version: {field: v}, delete_when: {gone: true}, previous: was,
      nodes: {o: {id: "o:{o}"}, c: {id: "c:{c}", if_missing: true}},
      edges: {from: c, type: T, to: o}})";
  const Mapped changed = MapRecord(rule, {.value = R"({"v":0,"o":1,"c":2,"was":{"c":1}})"});
  EXPECT_EQ(changed.text, "o:1; c:2; T|c:2|o:1; -T|c:1|o:1");
  EXPECT_THAT(changed.versions, ::testing::ElementsAre(1, 0, 1, 1));
  EXPECT_EQ(Map(rule, R"({"v":1,"o":1,"c":2,"was":{"c":null}})"), "o:1; c:2; T|c:2|o:1");
  EXPECT_EQ(Map(rule, R"({"v":1,"o":1,"c":2,"gone":true})"), "-o:1; -T|c:2|o:1");
  EXPECT_EQ(Map(rule, ""), "");
}

TEST(MappingTest, ReadsTimesAsPeopleWriteThem) {
  const int64_t expected = (int64_t{1769851800} << 31) + (1 << 25) + (250 << 21) + 1;
  for (const char* time :
       {R"("2026-01-31T09:30:00.25Z")", R"("2026-01-31 10:30:00,250+01")",
        R"("20260131T040000.25-0530")", R"("2026-01-31T10:30:00.25+01:00[Europe/Paris]")",
        "1769851800.25", "1.76985180025E9", "1769851800250", R"("1769851800250000")",
        "1769851800250000000", R"("2026-01-31 10:30:00.25 +0100 CET")",
        R"("2026-1-31 9:30:00.25 UTC")", R"("2026-01-31T15:00:00.25+5:30")"}) {
    EXPECT_EQ(TimeVersion(time), expected) << time;
  }
  for (const char* time :
       {R"("2026-01-31T09:30")", R"("2026-02-30T09:30Z")", R"("01/02/2026")",
        R"("1969-12-31T00:00Z")", "1000", "-5", "1e99", "true", R"("2026-031T09:30Z")",
        R"("2026-01-31T930Z")", R"("2026-01-31 09:30 +0100 PM")", R"("2026-01-31 09:30 CET")",
        "20260131"}) {
    EXPECT_EQ(TimeVersion(time), -1) << time;
  }
  EXPECT_EQ(TimeVersion(R"("2026-01-31T11:30:00.25")", 0, ", zone: '+02:00'"), expected);
  EXPECT_EQ(TimeVersion("0", 0, ", unit: ms"), 1);
  EXPECT_EQ(TimeVersion(R"("20260131")", 0, ", zone: UTC"), TimeVersion(R"("2026-01-31T00Z")"));
  EXPECT_EQ(TimeVersion("20260131093000", 0, ", zone: UTC"), TimeVersion("1769851800"));
  EXPECT_EQ(TimeVersion("20260131", 0, ", unit: s"), (int64_t{20260131} << 31) + 1);
}

TEST(MappingTest, NamesAValueOfTheWrongShape) {
  const std::string rule = OneNode("id: x", "{timestamp: at}");
  EXPECT_THAT(Map(rule, R"({"at":[2026,1,31]})"), HasSubstr("'at' is an array or object"));
  EXPECT_THAT(Map(rule, R"([{"at":1769851800}])"), HasSubstr("an array and not a JSON object"));
  EXPECT_THAT(Map(rule, R"("{\"at\":1769851800}")"), HasSubstr("not a JSON object"));
}

TEST(MappingTest, RefusesTwoRulesThatTieOnAnElement) {
  const std::string rules = OneNode(R"(id: "n:{a}", properties: p)") + ",\n" +
                            OneNode(R"(id: "n:{b}", properties: {p: q})");
  EXPECT_THAT(Map(rules, R"({"a":1,"b":1,"p":1,"q":2})"),
              HasSubstr("rule at line 2 and an earlier one give 'n:1' different"));
  EXPECT_EQ(Map(rules, R"({"a":1,"b":1,"p":1,"q":1})"), R"(n:1 {"p":1}; n:1 {"p":1})");
  EXPECT_EQ(Map(rules, R"({"a":1,"b":2,"p":1,"q":2})"), R"(n:1 {"p":1}; n:2 {"p":2})");
}

TEST(MappingTest, AnEdgeMayEndAtAFixedNode) {
  EXPECT_EQ(
      Map(R"({version: 1, nodes: {c: {id: "c:{c}"}}, edges: {from: c, type: T, to: "c:root"}})",
          R"({"c":1})"),
      "c:1; T|c:1|c:root");
}

TEST(MappingTest, OrdersByTimeAndThenByOffset) {
  int64_t last = 0;
  for (const char* time : {"1769851800", "1769851800.000001", "1769851800.000999", "1769851800.001",
                           "1769851800.999999", "1769851801", "4294967295.999999"}) {
    for (const int64_t offset : {0, 1, (1 << 25) - 1}) {
      const int64_t version = TimeVersion(time, offset);
      EXPECT_GT(version, std::exchange(last, version)) << time << " at " << offset;
    }
  }
}

TEST(MappingTest, RefusesAnEventThatGrowsTooLarge) {
  std::string event = absl::StrCat(R"({"big":")", std::string(100'000, 'x'), R"(","items":[0)");
  for (int i = 1; i < 1000; ++i) absl::StrAppend(&event, ",", i);
  EXPECT_THAT(Map(OneNode(R"(each: items, id: "{$item}", properties: $value.big)"), event + "]}"),
              HasSubstr("limit of 16 MiB"));
  EXPECT_THAT(Map(OneNode("id: x"), std::string(100, '[')), HasSubstr("more than 64 deep"));
}

TEST(MappingTest, RefusesAWrongMapping) {
  const auto of = [](std::string_view topic, std::string_view node) {
    return absl::StrCat("{topic: ", topic, ", version: offset, nodes: {n: {", node, "}}},\n");
  };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {OneNode(R"(id: "{a}{b}")"), "m.yaml:1: in '{a}{b}', {a} must be followed by a separator"},
      {OneNode("id: {a}"), "in quotes"},
      {OneNode("id: x, properties: id"), "is reserved"},
      {"{nodes: {n: {id: x}}}", "'version' is missing"},
      {of("a", R"(id: "u:{a}")") + of("b", R"(id: "u:{b}")"), "m.yaml:2: two owners"},
      {of("[a, b]", R"(id: "u:{a}")"), "offsets do not compare"},
      {of("a", R"(id: "u:{a}")") + of("a", R"(id: "u:{a}:{b}")"), "could give one id"},
      {of("a", R"(id: "{a}", labels: A)") + of("a", R"(id: "{b}", labels: B)"), "different labels"},
      {R"({version: offset, no_value: delete, nodes: {n: {id: "{a}"}}})", "no value has no 'a'"},
      {"&a [*a]", "inside its own anchor"},
      {"&a [x,x,x,x,x,x,x,x,x], &b [*a,*a,*a,*a,*a,*a,*a,*a], &c [*b,*b,*b,*b,*b,*b,*b,*b],"
       "&d [*c,*c,*c,*c,*c,*c,*c,*c], &e [*d,*d,*d,*d,*d,*d,*d,*d], [*e,*e,*e,*e,*e,*e,*e,*e]",
       "with aliases expanded"},
  };
  for (const auto& [rules, cause] : cases) {
    EXPECT_THAT(ParseRules(rules).status().message(), HasSubstr(cause)) << rules;
  }
}

TEST(MappingTest, ChecksTopics) {
  const auto check = [](std::string_view rules) {
    return std::string(ParseRules(rules).value()->CheckTopics({"a", "b"}).message());
  };
  EXPECT_THAT(check("{topic: a, ignore: true}"), HasSubstr("no rule has 'topic: b'"));
  EXPECT_THAT(check(OneNode(R"(id: "{x}")", "offset")), HasSubstr("two owners"));
  EXPECT_EQ(check(OneNode(R"(id: "{$topic}:{x}")", "offset")), "");
  EXPECT_EQ(check(OneNode(R"(id: "{x}")", "{timestamp: at}")), "");
}

TEST(MappingTest, SayingThatTimesAreUtcNeedsNoRebuild) {
  const std::string unsaid = Fingerprint(OneNode("id: x", "{timestamp: at}"));
  EXPECT_EQ(Fingerprint(OneNode("id: x", "{timestamp: at, zone: UTC}")), unsaid);
  EXPECT_NE(Fingerprint(OneNode("id: x", "{timestamp: at, zone: '+02:00'}")), unsaid);
}

TEST(MappingTest, AFilesFingerprintHasTheTopicWhereThatMatters) {
  const auto renaming_changes = [](std::string_view node, std::string_view more = "") {
    const auto with = [&](std::string_view topic) {
      const std::string rules =
          absl::StrCat("{topic: ", topic, ", version: 1, nodes: {n: {", node, "}}}", more);
      return ParseRules(rules).value()->Fingerprint("");
    };
    return with("a") != with("b");
  };
  EXPECT_FALSE(renaming_changes("id: x"));
  EXPECT_TRUE(renaming_changes(R"(id: "{$topic}")"));
  EXPECT_TRUE(renaming_changes("id: x", "," + OneNode("id: y")));
}

TEST(MappingTest, TheFingerprintFollowsTheMeaning) {
  const std::string rule = R"({topic: a, version: {timestamp: at}, when: {k: [x, y]},
      nodes: {n: {id: "n:{n}", labels: [A, B], properties: [p, q]}},
      edges: [{from: n, type: T, to: "m:{m}"}]})";
  // A stored format: if this changes, every durable store must be rebuilt.
  const std::string pinned = "5916775698b5780e";
  EXPECT_EQ(Fingerprint(rule), pinned);
  EXPECT_EQ(Fingerprint(R"({topic: b, version: 1, nodes: {n: {id: other}}},
      {edges: {type: T, to: "m:{m}", from: "n:{$value.n}"}, when: {k: [y, x]}, no_value: ignore,
       nodes: {renamed: {properties: {q: q, p: p}, labels: [B, A], id: "n:{n}", keep: false}},
       version: {timestamp: at}, topic: [a]})"),
            pinned);
  for (const std::string_view part : {"at}", "x,", "n:{n}", "A,", "p,", "T,", "m}"}) {
    EXPECT_NE(Fingerprint(std::string(rule).insert(rule.find(part), "z")), pinned) << part;
  }
}

}  // namespace
}  // namespace graphsink::test
