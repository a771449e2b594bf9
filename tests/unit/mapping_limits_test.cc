// Enormous events and mappings. Where the work is quadratic, these take many minutes.

#include <gmock/gmock.h>

#include "absl/strings/escaping.h"
#include "mapping/column_values.h"
#include "mapping_support.h"

namespace graphsink::test {
namespace {

using ::testing::HasSubstr;

// `count` copies of `pattern`, joined by commas, each with its number in place of any #.
std::string Many(int count, std::string_view pattern) {
  const size_t mark = pattern.find('#');
  std::string text;
  for (int i = 0; i < count; ++i) {
    text.append(i == 0 ? "" : ",").append(pattern.substr(0, mark));
    if (mark != std::string_view::npos) absl::StrAppend(&text, i, pattern.substr(mark + 1));
  }
  return text;
}

constexpr int kColumns = 300'000;
constexpr std::string_view kTable =
    R"({debezium: t, nodes: {r: {id: "r:{id}"}}, edges: {from: r, type: T, to: "o:{fk}"}})";

std::string Delete(std::string_view schema_fields, std::string_view old_columns) {
  return absl::StrCat(R"({"schema":{"fields":[)", schema_fields, R"(]},"payload":{"op":"d",)",
                      R"("source":{"connector":"postgresql","table":"t","lsn":1},"before":{)",
                      old_columns, "}}}");
}

TEST(MappingLimitsTest, AKeyMayHaveAnyNumberOfColumns) {
  const std::string columns = Many(kColumns, R"("c#":1)") + R"(,"id":1)";
  const std::string key = "{" + columns + "}";
  const auto with_foreign_key = [&](std::string_view value) {
    const std::string event = Delete(R"({"field":"id"})", absl::StrCat(columns, ",\"fk\":", value));
    return MapRecord(kTable, {.key = key, .value = event}).text;
  };
  EXPECT_EQ(with_foreign_key("2"), "-r:1; -T|r:1|o:2");
  EXPECT_THAT(with_foreign_key("null"), HasSubstr("may hold only its key"));
}

TEST(MappingLimitsTest, ARowMayRepeatAColumnWhoseSchemaIsLarge) {
  const std::string schema = R"({"field":"c","default":7,)" + Many(kColumns, R"("x":0)") + "}";
  EXPECT_EQ(Map(kTable, Delete(schema, Many(kColumns, R"("c":7)") + R"(,"id":1,"fk":2)")),
            "-r:1; -T|r:1|o:2");
}

TEST(MappingLimitsTest, LongDecimalsKeepEveryDigit) {
  // Each power of ten in turn, as big-endian bytes.
  std::string bytes(420, '\0');
  bytes.back() = 1;
  for (int zeros = 0; zeros < 1000; ++zeros) {
    ASSERT_EQ(mapping::DecimalText(absl::Base64Escape(bytes), 0), "1" + std::string(zeros, '0'));
    unsigned carry = 0;
    for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte, carry >>= 8) {
      carry += 10 * static_cast<unsigned char>(*byte);
      *byte = static_cast<char>(carry);
    }
  }
}

TEST(MappingLimitsTest, EdgesCannotMultiplyALargeNode) {
  const auto with_id = [](std::string_view id) {
    return ParseRules(absl::StrCat(R"({version: 1, nodes: {n: {id: ")", id, R"("}}, edges: [)",
                                   Many(999, "{from: n, type: T#, to: n}"), "]}"))
        .status();
  };
  EXPECT_EQ(with_id(Many(20, "{field#}")), absl::OkStatus());
  EXPECT_THAT(with_id(Many(40'000, "{a}")).message(), HasSubstr("the nodes that edges name"));
}

TEST(MappingLimitsTest, OwnersMayHaveThousandsOfTopics) {
  const auto rule = [](std::string_view topics) {
    return absl::StrCat("{version: 1, topic: [", topics, "], nodes: {", Many(500, "n#: {id: x}"),
                        "}}");
  };
  const std::string topics = Many(8000, "t#");
  EXPECT_EQ(ParseRules(rule(topics) + "," + rule(topics)).status(), absl::OkStatus());
  EXPECT_THAT(ParseRules(rule(topics) + "," + rule(topics + ",u")).status().message(),
              HasSubstr("two owners"));
}

}  // namespace
}  // namespace graphsink::test
