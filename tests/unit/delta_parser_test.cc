#include "delta/delta_parser.h"

#include <gmock/gmock.h>
#include <simdjson.h>

#include <random>

#include "support/deltas.h"

namespace graphsink::test {
namespace {

using ::testing::HasSubstr;

// The delta in short, or "refused: " and the rule.
std::string Read(std::string_view value) {
  static DeltaParser parser;
  TextArena arena;
  Delta delta;
  const absl::Status status = parser.Parse(arena.Copy(value), arena, delta);
  return status.ok() ? Show(delta) : absl::StrCat("refused: ", status.message());
}

std::string Node(std::string_view more) {
  return Read(absl::StrCat(R"({"kind":"node","id":"n","version":1,)", more, "}"));
}

std::string Property(std::string_view value) {
  return Node(absl::StrCat(R"("properties":{"p":)", value, "}"));
}

std::string Version(std::string_view value) {
  return Read(absl::StrCat(R"({"kind":"node","id":"n","version":)", value, "}"));
}

TEST(DeltaParser, ReadsEachKind) {
  EXPECT_EQ(Read(NodeJson("a", 4, R"("Cart")", R"({"open":true})")), R"(a v4 :Cart {"open":true})");
  EXPECT_EQ(Read(EdgeJson("e", 2, "a", "b")), "e v2 a-T->b");
  EXPECT_EQ(Read(DeadNodeJson("a", 5)), "a v5 deleted");
  EXPECT_EQ(Read(DeadEdgeJson("e", 5, "a", "b")), "e v5 deleted a-T->b");
}

TEST(DeltaParser, TakesFieldsInAnyOrderAndSpelling) {
  EXPECT_EQ(Read(" {\n\"properties\" : { \"a\" : 1 } ,\t\"version\":0,\"\\u0069d\":\"\\u00e9\\\"\","
                 "\"kind\":\"n\\u006fde\" }\r\n"),
            "é\" v0 { \"a\" : 1 }");
}

TEST(DeltaParser, LabelsAreASet) {
  EXPECT_EQ(Node(R"("labels":["b","A","b","_1"])"), "n v1 :A:_1:b");
  EXPECT_EQ(Node(R"("labels":null,"properties":null)"), "n v1");
  for (const char* label : {"", "1a", "a b", "a:b", "é", "a\\u0000"}) {
    EXPECT_THAT(Node(absl::StrCat(R"("labels":[")", label, R"("])")),
                HasSubstr("not an identifier"));
  }
  EXPECT_THAT(Node(R"("labels":"A")"), HasSubstr("'labels' must be an array"));
  EXPECT_THAT(Node(R"("labels":[null])"), HasSubstr("'labels' must be an array"));
}

TEST(DeltaParser, IgnoresWhatTheKindDoesNotUse) {
  EXPECT_EQ(Node(R"("type":5,"from":[],"element":"x","x":{"y":[1e999,"\ud800"]},"x":1)"), "n v1");
  EXPECT_EQ(Read(R"({"labels":[1],"properties":{"id":null},"kind":"tombstone","element":"node",)"
                 R"("id":"n","version":2})"),
            "n v2 deleted");
}

TEST(DeltaParser, ForgetsThePreviousValue) {
  EXPECT_EQ(Read(NodeJson("a", 1, R"("A")", R"({"x":1})")), R"(a v1 :A {"x":1})");
  EXPECT_EQ(Read(R"({"kind":"node","id":"b","version":2})"), "b v2");
  EXPECT_THAT(Read(R"({"kind":"node","id":"b"})"), HasSubstr("'version' must be"));
  EXPECT_THAT(Read(R"({"kind":"node","version":2})"), HasSubstr("'id' must be"));
}

TEST(DeltaParser, NamesWhatIsMissing) {
  EXPECT_THAT(Read("{}"), HasSubstr("'kind' is missing"));
  EXPECT_THAT(Read(R"({"kind":"Node"})"), HasSubstr("unknown kind 'Node'"));
  EXPECT_THAT(Read(R"({"kind":"tombstone","id":"n","version":1})"), HasSubstr("needs 'element'"));
  EXPECT_THAT(Read(EdgeJson("e", 1, "a", "")), HasSubstr("an edge needs 'to'"));
  EXPECT_THAT(Read(DeadEdgeJson("e", 1, "", "b")), HasSubstr("tombstone needs 'from'"));
  EXPECT_THAT(Read(EdgeJson("e", 1, "a", "b", "A-B")), HasSubstr("type 'A-B' is not"));
}

TEST(DeltaParser, VersionsAreExact) {
  EXPECT_EQ(Version("9223372036854775807"), "n v9223372036854775807");
  EXPECT_EQ(Version("9007199254740993.0"), "n v9007199254740993");
  EXPECT_EQ(Version("-0"), "n v0");
  for (const char* version : {"-1", "0.5", "9223372036854775808", "\"7\"", "null", "[1]"}) {
    EXPECT_THAT(Version(version), HasSubstr("'version' must be")) << version;
  }
}

TEST(DeltaParser, SpellsWholeNumbersAsIntegers) {
  const std::vector<std::pair<std::string, std::string>> spellings = {
      {"2.0", "2"},
      {"1e3", "1000"},
      {"-0.0", "0"},
      {"-0", "0"},
      {"0e99999999999999999999", "0"},
      {"1200E-2", "12"},
      {"0.00125e+5", "125"},
      {"10.50e1", "105"},
      {"9.223372036854775807e18", "9223372036854775807"},
      {"-9223372036854775808.000", "-9223372036854775808"},
      {"[1, 2.0 ,3e0]", "[1, 2 ,3]"},
  };
  for (const auto& [given, wanted] : spellings) {
    EXPECT_EQ(Property(given), absl::StrCat(R"(n v1 {"p":)", wanted, "}"));
  }
}

TEST(DeltaParser, LeavesOtherValuesAsTheyAre) {
  for (const char* value :
       {"0.10", "1e-3", "125e-2", "1.0000000000000000000001", "1e-400", "-9223372036854775808",
        "[true,false]", R"(["\u0000","\ud83d\ude00"])"}) {
    EXPECT_EQ(Property(value), absl::StrCat(R"(n v1 {"p":)", value, "}"));
  }
}

TEST(DeltaParser, RefusesValuesByName) {
  const std::vector<std::pair<std::string, std::string>> refusals = {
      {"null", "is null"},
      {"{}", "is an object"},
      {"[]", "is an empty array"},
      {"[[1]]", "holds a nested array"},
      {"[1,null]", "holds null"},
      {"[1.5,2.0]", "is an array that mixes integers and floats"},
      {R"([true,"x"])", "is an array that mixes types"},
      {"9223372036854775808", "has a number that does not fit"},
      {"-9223372036854775809", "has a number that does not fit"},
      {"18446744073709551617", "has a number that does not fit"},
      {"1e19", "has a number that does not fit"},
      {"1e999", "has a number that does not fit"},
      {std::string(400, '9') + ".5", "has a number that does not fit"},
      {R"("\ud800")", "has a lone surrogate"},
      {R"("\udc00x")", "has a lone surrogate"},
  };
  for (const auto& [value, rule] : refusals) {
    EXPECT_THAT(Property(value), HasSubstr("refused: property 'p' " + rule)) << value;
  }
  EXPECT_THAT(Read(NodeJson("\\ud800", 1)), HasSubstr("'id' has a lone surrogate"));
}

TEST(DeltaParser, BlamesABadEscapeOnlyOnThePropertyThatHasIt) {
  for (const char* first : {"{}", R"({"p":1})"}) {
    EXPECT_EQ(Node(absl::StrCat(R"("properties":)", first, R"(,"properties":"\x")")),
              "refused: the value is not valid JSON: a string has an invalid escape");
  }
}

TEST(DeltaParser, RefusesReservedAndRepeatedNames) {
  EXPECT_THAT(Node(R"("properties":{"\u0069d":1})"), HasSubstr("property 'id' is reserved"));
  EXPECT_THAT(Node(R"("properties":{"a":1,"b":1,"\u0061":1})"), HasSubstr("'a' is given twice"));
  EXPECT_THAT(Node(R"("version":1)"), HasSubstr("'version' is given twice"));
  std::string many = R"("properties":{)";
  for (int i = 0; i < 100'000; ++i) absl::StrAppend(&many, "\"p", i, "\":1,");
  EXPECT_THAT(Node(many + R"("q":1})"), ::testing::StartsWith("n v1"));
  EXPECT_THAT(Node(many + R"("p77":1})"), HasSubstr("'p77' is given twice"));
}

TEST(DeltaParser, HasLimits) {
  const auto nested = [](size_t depth) {
    return Node(absl::StrCat(R"("x":)", std::string(depth - 1, '['), std::string(depth - 1, ']')));
  };
  EXPECT_EQ(nested(64), "n v1");
  EXPECT_THAT(nested(65), HasSubstr("nested more than 64 deep"));
  EXPECT_THAT(nested(1'000'000), HasSubstr("nested more than 64 deep"));

  std::string value = NodeJson("n", 1);
  value.resize(kMaxRecordBytes, ' ');
  EXPECT_EQ(Read(value), "n v1");
  EXPECT_THAT(Read(value + " "), HasSubstr("over the limit of 16 MiB"));
}

TEST(DeltaParser, SaysWhyTextIsNotJson) {
  const std::string good = NodeJson("n", 1);
  EXPECT_THAT(Read(good.substr(0, good.size() - 1)), HasSubstr("cut short"));
  EXPECT_THAT(Read(good + good), HasSubstr("text after the object"));
  EXPECT_THAT(Read(NodeJson("\xff", 1)), HasSubstr("not valid UTF-8"));
  EXPECT_THAT(Read("\"text\""), HasSubstr("not a JSON object"));
  EXPECT_THAT(Read(" "), HasSubstr("not a JSON object"));
  for (const char* value : {"01", "1.", "-", "1e", "+1", ".5", "tru", "NaN", "1 2", "[1,]", "'a'",
                            R"({"a":"b":1})", R"("\x")"}) {
    EXPECT_THAT(Node(absl::StrCat(R"("x":)", value)), HasSubstr("not valid JSON")) << value;
  }
}

// simdjson's full parser is the second opinion on what is JSON.
TEST(DeltaParser, AgreesWithAFullParserOnMutatedText) {
  const std::string good =
      R"({"x":[{"a":null},[],-1.5,"\n"],"kind":"node","id":"n","version":10,)"
      R"("labels":["A","B"],"properties":{"s":"é\\","l":[true,false],"f":0.25}})";
  const std::string_view pieces = "{}[],:\" \\0.-tn\x0c\x1a\xc3";
  std::mt19937 random(1);
  simdjson::dom::parser full;
  int valid = 0;
  for (int round = 0; round < 100'000; ++round) {
    std::string text = good;
    for (size_t edits = 1 + random() % 3; edits > 0; --edits) {
      const size_t at = 1 + random() % (text.size() - 1);
      const size_t removed = random() % 3;
      text.replace(at, removed, random() % 2, pieces[random() % pieces.size()]);
    }
    const std::string result = Read(text);
    const bool is_json = full.parse(text).error() == simdjson::SUCCESS;
    const bool refused_as_text = result.contains("not valid") || result.contains("invalid escape");
    ASSERT_NE(is_json, refused_as_text) << text << "\n" << result;
    valid += is_json ? 1 : 0;
  }
  EXPECT_GT(valid, 10'000);
}

TEST(CheckKey, GivesTheRightKey) {
  const Delta edge{.id = "e", .element = ElementKind::kEdge};
  EXPECT_TRUE(CheckKey("edge:e", edge).ok());
  for (const std::string_view key : {"node:e", "e", "edge:", "edge:e ", ""}) {
    EXPECT_THAT(CheckKey(key, edge).message(), HasSubstr("element key is 'edge:e'"));
  }
  EXPECT_THAT(CheckKey(std::nullopt, edge).message(), HasSubstr("has no key"));
}

}  // namespace
}  // namespace graphsink::test
