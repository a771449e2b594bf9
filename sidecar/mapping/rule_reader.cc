#include "mapping/rule_reader.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "delta/printable.h"
#include "delta/topic_name.h"
#include "mapping/columns.h"
#include "mapping/element_reader.h"
#include "mapping/timestamp.h"

namespace graphsink::mapping {
namespace {

using Root = Path::Root;

constexpr std::string_view kVersions =
    "{timestamp: FIELD}, {field: FIELD}, offset, or a whole number from 1";

Version ReadVersion(const Yaml& yaml) {
  using enum Version::Kind;
  if (yaml.kind != Yaml::Kind::kMap) {
    if (yaml.text == "offset") return {.kind = kOffset};
    int64_t constant = 0;
    if (!absl::SimpleAtoi(yaml.text, &constant) || constant < 1) {
      yaml.Fail("a version is ", kVersions);
    }
    return {.kind = kConstant, .constant = constant};
  }
  yaml.ExpectKeys("a version", {"timestamp", "field", "unit", "zone"});
  if (const Yaml* field = yaml.Find("field")) {
    if (yaml.children.size() > 1) yaml.Fail("a version with 'field' takes no other key");
    return {.kind = kField, .field = Field::Parse(field->Text(), false, *field)};
  }
  const Yaml& field = yaml.Need("timestamp", absl::StrCat("a version is ", kVersions));
  Version version{.kind = kTimestamp, .field = Field::Parse(field.Text(), false, field)};
  if (const Yaml* unit = yaml.Find("unit")) {
    version.time.unit_digits = 3 * static_cast<int>(unit->OneOf({"s", "ms", "us", "ns"}));
  }
  if (const Yaml* zone = yaml.Find("zone")) {
    version.time.zone = ReadZone(zone->Text());
    if (!version.time.zone) {
      zone->Fail("'zone' is UTC or an offset such as \"+02:00\"; a region's clocks repeat an hour");
    }
  }
  return version;
}

ColumnType ReadColumnType(const Yaml& yaml) {
  using enum ColumnType::Kind;
  std::string_view text = yaml.Text();
  if (absl::ConsumePrefix(&text, "decimal")) {
    int scale = 0;
    if (!absl::ConsumePrefix(&text, "(") || !absl::ConsumeSuffix(&text, ")") ||
        !absl::SimpleAtoi(text, &scale) || scale < -kMostScale || scale > kMostScale) {
      yaml.Fail(
          "write decimal(SCALE), with the digits after the point: numeric(10,2) is decimal(2)");
    }
    return {.kind = kDecimal, .digits = scale};
  }
  const std::vector<ColumnType> types = {
      {kText},    {kNumber},       {kDate},         {kTime, 3},      {kTime, 6},
      {kTime, 9}, {kTimestamp, 3}, {kTimestamp, 6}, {kTimestamp, 9}, {kInterval, 6}};
  return types[yaml.OneOf({"text", "number", "date", "time(ms)", "time(us)", "time(ns)",
                           "timestamp(ms)", "timestamp(us)", "timestamp(ns)", "interval",
                           "decimal(SCALE)"})];
}

void RefuseKeys(const Yaml& rule, std::initializer_list<std::string_view> keys,
                std::string_view why) {
  for (const std::string_view key : keys) {
    if (const Yaml* found = rule.Find(key)) found->Fail("'", key, "' ", why);
  }
}

std::optional<Table> ReadTable(const Yaml& rule) {
  const Yaml* name = rule.Find("debezium");
  if (name == nullptr) {
    RefuseKeys(rule, {"columns", "may_lack", "replica_identity", "snapshot"},
               "needs 'debezium: TABLE'");
    return std::nullopt;
  }
  RefuseKeys(rule, {"no_value", "previous"}, "is not for Debezium, whose events say what is gone");
  if (name->kind != Yaml::Kind::kScalar || name->Text() == "true" || name->text == "false") {
    name->Fail("'debezium' is the table's name, such as public.orders");
  }
  Table table{.name = name->text};
  if (const Yaml* columns = rule.Find("columns")) {
    for (const Yaml& column : columns->Entries("{price: decimal(2)}")) {
      table.columns[column.key] = ReadColumnType(column);
    }
  }
  if (const Yaml* may_lack = rule.Find("may_lack")) {
    for (const Yaml& column : may_lack->OneOrMore()) table.may_lack.insert(column.Text());
  }
  if (const Yaml* identity = rule.Find("replica_identity")) {
    table.replica_identity_full = identity->OneOf({"unknown", "full"}) == 1;
  }
  if (const Yaml* snapshot = rule.Find("snapshot")) {
    table.snapshot_at_position = snapshot->OneOf({"oldest", "at_position"}) == 1;
  }
  return table;
}

void AddColumns(const Field& field, Names& columns) {
  for (const Path& path : field.choices) {
    if (path.root == Root::kValue && !path.names.empty()) columns.insert(path.names.front());
  }
}

void CompleteTable(Rule& rule) {
  // A foreign key may be null.
  for (Edge& edge : rule.edges) edge.optional = true;
  for (Node& node : rule.nodes) node.optional |= node.if_missing;
  if (rule.version.kind == Version::Kind::kNone) rule.version.kind = Version::Kind::kLogPosition;

  Table& table = *rule.table;
  ForEachIdentityField(rule,
                       [&](const Field& field) { AddColumns(field, table.identity_columns); });
  const auto is_row = [](const Node& node) { return node.is_retired() && !node.each; };
  if (std::ranges::count_if(rule.nodes, is_row) != 1) return;
  for (const Field& field : std::ranges::find_if(rule.nodes, is_row)->id.fields) {
    AddColumns(field, table.assumed_key);
  }
}

void CheckNoValueDeletes(const Rule& rule, const Yaml& where) {
  const auto check = [&](const Field& field) {
    if (std::ranges::any_of(field.choices, [](const Path& path) {
          return path.root != Root::kValue && path.root != Root::kItem;
        })) {
      return;
    }
    where.Fail("a record with no value has no ", Quoted(field.text),
               ", which its delete needs; read that from $key, $headers or $timestamp, or mark the "
               "element that uses it 'keep: true'");
  };
  ForEachIdentityField(rule, check);
  if (rule.version.field) check(*rule.version.field);
}

void CheckRule(const Rule& rule, const Yaml& yaml) {
  const bool empty = rule.nodes.empty() && rule.edges.empty();
  if (empty != yaml.Flag("ignore")) {
    yaml.Fail("a rule has either 'nodes' or 'edges' or both, or else 'ignore: true'");
  }
  const bool owns = !std::ranges::all_of(rule.nodes, &Node::if_missing) ||
                    !std::ranges::all_of(rule.edges, &Edge::if_missing);
  if (owns && rule.version.kind == Version::Kind::kNone) {
    yaml.Fail("'version' is missing: ", kVersions);
  }
  if (rule.version.kind == Version::Kind::kConstant &&
      (rule.table || rule.previous || rule.no_value_deletes || !rule.delete_when.empty())) {
    yaml.Find("version")->Fail("with a constant version, a delete would tie and change nothing");
  }
  if (rule.table && owns && rule.version.field && rule.version.field->Reads(Root::kValue)) {
    yaml.Find("version")->Fail(
        "a delete has only the old row, so a version from a column would not outrank it; leave "
        "'version' out, or use offset or a field of $source");
  }
  if (rule.no_value_deletes) CheckNoValueDeletes(rule, *yaml.Find("no_value"));
  ForEachField(rule, [&](const Field& field) {
    if (field.Reads(Root::kSource) && !rule.table) yaml.Fail("$source needs 'debezium: TABLE'");
  });
}

void ReadElements(const Yaml& yaml, Rule& rule) {
  if (const Yaml* nodes = yaml.Find("nodes")) {
    for (const Yaml& node : nodes->Entries("{user: {id: \"user:{userId}\"}}")) {
      rule.nodes.push_back(ReadNode(node));
    }
  }
  const Yaml* edges = yaml.Find("edges");
  if (edges == nullptr) return;
  for (const Yaml& item : edges->OneOrMore()) {
    const Edge& edge = rule.edges.emplace_back(ReadEdge(item, rule.nodes));
    for (const Endpoint* end : {&edge.from, &edge.to}) {
      if (!end->id) rule.nodes[end->node].needed_to_retire |= edge.is_retired();
    }
  }
}

std::string ReadTopic(const Yaml& yaml) {
  if (!IsTopicName(yaml.Text())) {
    yaml.Fail(Quoted(yaml.text), " is not a topic's name; for several, write a list: [a, b]");
  }
  return yaml.text;
}

Rule ReadRule(const Yaml& yaml) {
  yaml.ExpectKeys("a rule", {"topic", "when", "require", "version", "nodes", "edges", "delete_when",
                             "no_value", "previous", "ignore", "debezium", "columns", "may_lack",
                             "replica_identity", "snapshot"});
  Rule rule{.line = yaml.line,
            .table = ReadTable(yaml),
            .when = ReadConditions(yaml.Find("when"), false),
            .delete_when = ReadConditions(yaml.Find("delete_when"), false)};
  if (const Yaml* topics = yaml.Find("topic")) {
    for (const Yaml& topic : topics->OneOrMore()) rule.topics.insert(ReadTopic(topic));
  }
  if (const Yaml* required = yaml.Find("require")) {
    for (const Yaml& field : required->OneOrMore()) {
      rule.required.push_back(Field::Parse(field.Text(), false, field));
    }
  }
  if (const Yaml* version = yaml.Find("version")) rule.version = ReadVersion(*version);
  if (const Yaml* no_value = yaml.Find("no_value")) {
    rule.no_value_deletes = no_value->OneOf({"ignore", "delete"}) == 1;
  }
  if (const Yaml* previous = yaml.Find("previous")) {
    rule.previous = Field::Parse(previous->Text(), false, *previous);
  }
  ReadElements(yaml, rule);
  if (rule.table) CompleteTable(rule);
  CheckRule(rule, yaml);
  return rule;
}

}  // namespace

std::vector<Rule> ReadRules(const Yaml& root) {
  root.ExpectKeys("a mapping", {"rules"});
  const Yaml& list = root.Need("rules", "a list of rules");
  if (list.OneOrMore().empty()) list.Fail("there are no rules");
  std::vector<Rule> rules;
  for (const Yaml& rule : list.OneOrMore()) rules.push_back(ReadRule(rule));
  return rules;
}

}  // namespace graphsink::mapping
