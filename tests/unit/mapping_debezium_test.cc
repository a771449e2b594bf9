#include <gmock/gmock.h>

#include "mapping_support.h"

namespace graphsink::test {
namespace {

using ::testing::HasSubstr;

constexpr std::string_view kPostgres = R"("connector":"postgresql","lsn":100)";

std::string Change(std::string_view op, std::string_view before, std::string_view after,
                   std::string_view position = kPostgres) {
  return absl::StrCat(R"({"op":")", op, R"(","before":)", before, R"(,"after":)", after,
                      R"(,"source":{"schema":"s","table":"t",)", position, "}}");
}

std::string Rule(std::string_view more = "") {
  return absl::StrCat("{debezium: t, ", more, R"(nodes: {r: {id: "r:{id}", properties: all,
      except: fk}}, edges: {from: r, type: T, to: "o:{fk}"}})");
}

std::string Column(std::string_view type, std::string_view value) {
  return Map(Rule(type.empty() ? "" : absl::StrCat("columns: {c: ", type, "}, ")),
             Change("c", "null", absl::StrCat(R"({"id":1,"fk":null,"c":)", value, "}")));
}

int64_t VersionOf(std::string_view op, std::string_view position, std::string_view more = "") {
  const std::string value = Change(op, R"({"id":1,"fk":1})", R"({"id":1,"fk":1})", position);
  return MapRecord(Rule(more), {.value = value}).versions.at(0);
}

TEST(DebeziumTest, DecodesDeclaredColumns) {
  const std::vector<std::array<std::string_view, 3>> cases = {
      {"decimal(2)", R"("BOI=")", "12.5"},
      {"decimal(2)", R"("+w==")", "-0.05"},
      {"decimal(2)", R"(["BLA=","AA=="])", "[12,0]"},
      {"decimal(0)", R"("AP//////////")", R"("18446744073709551615")"},
      {"decimal(4)", R"("f/////////8=")", R"("922337203685477.5807")"},
      {"", R"({"scale":1,"value":"fQ=="})", "12.5"},
      {"date", "-1", R"("1969-12-31")"},
      {"time(us)", "34200250000", R"("09:30:00.25")"},
      {"timestamp(ms)", "-1", R"("1969-12-31T23:59:59.999")"},
      {"interval", "90000000", R"("PT90S")"},
      {"text", R"("Anna")", R"("Anna")"},
  };
  for (const auto& [type, value, expected] : cases) {
    EXPECT_EQ(Column(type, value), absl::StrCat(R"(r:1 {"c":)", expected, "}"));
  }
}

TEST(DebeziumTest, RefusesWhatMayNotBeTheData) {
  EXPECT_THAT(Column("", R"("BOI=")"), HasSubstr("column 'c' could be text or a decimal"));
  EXPECT_THAT(Column("", "18460"), HasSubstr("column 'c' could be a number, a date"));
  EXPECT_THAT(Column("number", R"("BOI=")"), HasSubstr("does not hold the type"));
  for (const char* marker :
       {R"("__debezium_unavailable_value")", R"(["__debezium_unavailable_value"])",
        R"("X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==")"}) {
    EXPECT_THAT(Column("text", marker), HasSubstr("REPLICA IDENTITY FULL")) << marker;
  }
  EXPECT_THAT(Map(Rule(), std::string("\0\0\0\0\1\2", 6)), HasSubstr("Avro"));
  EXPECT_THAT(Map(Rule(), R"({"id":1})"), HasSubstr("not a Debezium change event"));
}

TEST(DebeziumTest, RetiresWhatTheOldRowGave) {
  EXPECT_EQ(Map(Rule(), Change("u", R"({"id":1,"fk":1})", R"({"id":1,"fk":2})")),
            "r:1; T|r:1|o:2; -T|r:1|o:1");
  EXPECT_EQ(Map(Rule(), Change("d", R"({"id":1,"fk":2})", "null")), "-r:1; -T|r:1|o:2");
  EXPECT_EQ(Map(Rule("when: {fk: 1}, "), Change("u", R"({"id":1,"fk":1})", R"({"id":1,"fk":2})")),
            "-r:1; -T|r:1|o:1");
  const std::string unsure = Change("d", R"({"id":1,"fk":null})", "null");
  EXPECT_THAT(Map(Rule(), unsure), HasSubstr("ALTER TABLE s.t REPLICA IDENTITY FULL"));
  EXPECT_EQ(Map(Rule("replica_identity: full, "), unsure), "-r:1");
  EXPECT_EQ(Map(Rule(), R"({"schema":null,"payload":null})"), "");
}

TEST(DebeziumTest, DoesNotTakeTheIdForThePrimaryKeyWhenTheEventShowsOtherwise) {
  const std::string_view rule = R"({debezium: t, nodes: {r: {id: "r:{code}"}}})";
  const std::string update = Change("u", "null", R"({"id":1,"code":7})");
  const auto keyed = [&](std::string_view key, std::string_view value) {
    return MapRecord(rule, {.key = key, .value = value}).text;
  };
  const auto enveloped = [](std::string_view optional, std::string_view change) {
    return absl::StrCat(R"({"schema":{"fields":[{"field":"id","type":"int32"},)",
                        R"({"field":"code","type":"int32","optional":)", optional,
                        R"(}]},"payload":)", change, "}");
  };
  const auto asks_for_old_rows = HasSubstr("column 'code' led to cannot be retired; run ALTER");
  EXPECT_EQ(Map(rule, update), "r:7");
  EXPECT_EQ(keyed("Struct{id=1,code=7}", update), "r:7");
  EXPECT_THAT(keyed("Struct{id=1,barcode=7}", update), asks_for_old_rows);
  EXPECT_EQ(Map(rule, enveloped("false", update)), "r:7");
  EXPECT_THAT(Map(rule, enveloped("true", update)), asks_for_old_rows);

  // Debezium fills in a zero, and the node r:0 is another row's.
  const std::string filled = Change("d", R"({"id":1,"code":0})", "null");
  EXPECT_THAT(Map(rule, filled), asks_for_old_rows);
  EXPECT_THAT(Map(rule, enveloped("false", filled)), asks_for_old_rows);
  EXPECT_EQ(keyed("Struct{code=0}", filled), "-r:0");
  EXPECT_EQ(keyed("Struct{id=1}", Change("d", R"({"id":1,"code":7})", "null")), "-r:7");
}

TEST(DebeziumTest, ReadsRowsFromBeforeAColumnWasAdded) {
  const std::string early = Change("u", R"({"id":1})", R"({"id":1})");
  EXPECT_THAT(Map(Rule(), early), HasSubstr("no column 'fk'; if it was added"));
  EXPECT_EQ(Map(Rule("may_lack: fk, "), early), "r:1");
  EXPECT_EQ(ParseRules(Rule("may_lack: fk, ")).value()->Fingerprint("t"),
            ParseRules(Rule()).value()->Fingerprint("t"));
}

TEST(DebeziumTest, RefusesAVersionThatADeleteWouldNotRaise) {
  for (const char* version : {"version: {field: revision}, ", "version: {timestamp: at}, "}) {
    EXPECT_THAT(ParseRules(Rule(version)).status().message(), HasSubstr("only the old row"));
  }
  EXPECT_EQ(VersionOf("d", kPostgres, "version: {field: $source.lsn}, "), 101);
}

TEST(DebeziumTest, VersionsFollowTheLog) {
  EXPECT_EQ(VersionOf("c", kPostgres), (int64_t{1} << 62) + 403);
  EXPECT_LT(VersionOf("d", kPostgres), VersionOf("c", kPostgres));
  const std::string_view later = R"("connector":"postgresql","lsn":101)";
  EXPECT_LT(VersionOf("r", later), VersionOf("u", kPostgres));
  EXPECT_GT(VersionOf("r", later, "snapshot: at_position, "), VersionOf("u", kPostgres));

  const auto mysql = [](std::string_view op, int file, int position, int row) {
    return VersionOf(op, absl::StrCat(R"("connector":"mysql","file":"bin.00000)", file,
                                      R"(","pos":)", position, R"(,"row":)", row));
  };
  EXPECT_EQ(mysql("u", 3, 154, 1), 4 * ((int64_t{3} << 36) + 155) + 3);
  EXPECT_LT(mysql("r", 3, 154, 0), mysql("d", 3, 154, 0));
  EXPECT_LT(mysql("u", 3, 2'000'000'000, 9), mysql("d", 4, 4, 0));
}

}  // namespace
}  // namespace graphsink::test
