#include "mapping/element_reader.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "delta/number.h"
#include "delta/printable.h"
#include "delta/properties_reader.h"

namespace graphsink::mapping {
namespace {

using Kind = Yaml::Kind;

// As an event's value is spelled when it is compared.
std::string ComparedText(const Yaml& yaml) {
  if (yaml.kind != Kind::kScalar) yaml.Fail("a condition is a value, a list of them or {not: ...}");
  if (yaml.quoted) return yaml.text;
  if (const Number number = ReadNumber(yaml.text); number.is_integer()) {
    return absl::StrCat(number.integer);
  }
  const std::string lower = absl::AsciiStrToLower(yaml.text);
  return lower == "true" || lower == "false" ? lower : yaml.text;
}

void Choose(const std::string& name, Field field, const Yaml& where, Names& taken,
            Properties& properties) {
  if (IsReservedProperty(name)) {
    where.Fail("the property name ", Quoted(name),
               " is reserved; rename it, as in {sourceId: ", Printable(field.text), "}");
  }
  if (!taken.insert(name).second) where.Fail("the property ", Quoted(name), " is given twice");
  TextBuffer escaped;
  escaped.AppendEscaped(name);
  properties.chosen.push_back({.name = name,
                               .prefix = absl::StrCat("\"", escaped.text(), "\":"),
                               .field = std::move(field)});
}

void ReadProperty(const Yaml& yaml, bool in_item, Names& taken, Properties& properties) {
  if (yaml.kind == Kind::kMap) {
    for (const Yaml& entry : yaml.children) {
      Choose(entry.key, Field::Parse(entry.Text(), in_item, entry), entry, taken, properties);
    }
    return;
  }
  std::string_view text = yaml.Text();
  if (text == "*" || absl::ConsumeSuffix(&text, ".*")) {
    if (properties.all_of) yaml.Fail("only one object can give all of its fields");
    if (text == "*") text = in_item ? "$item" : "$value";
    properties.all_of = Field::Parse(text, in_item, yaml);
    return;
  }
  const Field field = Field::Parse(text, in_item, yaml);
  const Path& first = field.choices.front();
  if (first.names.empty() || first.root == Path::Root::kLiteral) {
    yaml.Fail("this property needs a name, as in {name: ", Printable(text), "}");
  }
  Choose(first.names.back(), field, yaml, taken, properties);
}

// The name of the field of `object` that `field` is, if it is one.
std::optional<std::string> NameWithin(const Field& field, const Field& object) {
  Path parent = field.choices.front();
  if (parent.names.empty()) return std::nullopt;
  std::string name = std::move(parent.names.back());
  parent.names.pop_back();
  if (parent != object.choices.front()) return std::nullopt;
  return name;
}

Properties ReadProperties(const Yaml& element, bool in_item) {
  Properties properties;
  if (const Yaml* yaml = element.Find("properties")) {
    Yaml list = *yaml;
    if (list.text == "all") list.text = "*";
    Names taken;
    for (const Yaml& item : list.OneOrMore()) ReadProperty(item, in_item, taken, properties);
  }
  if (const Yaml* except = element.Find("except")) {
    if (!properties.all_of) except->Fail("'except' needs 'properties: all'");
    for (const Yaml& name : except->OneOrMore()) properties.except.insert(name.Text());
  }
  if (!properties.all_of) return properties;
  for (const Properties::Chosen& chosen : properties.chosen) {
    if (auto name = NameWithin(chosen.field, *properties.all_of)) properties.except.insert(*name);
  }
  return properties;
}

// No property can be called `id`, and nothing is lost if the element's own id holds that field.
void LeaveOutId(const std::vector<Field>& fields, Properties& properties) {
  for (const Field& field : fields) {
    if (properties.all_of && NameWithin(field, *properties.all_of) == "id") {
      properties.except.insert("id");
    }
  }
}

void ReadShape(std::span<const Yaml> items, Element& element) {
  std::vector<std::string_view> fixed;
  for (const Yaml& item : items) {
    std::string_view text = item.Text();
    if (IsIdentifier(text)) {
      fixed.push_back(text);
    } else if (absl::ConsumePrefix(&text, "{") && absl::ConsumeSuffix(&text, "}")) {
      element.shape_fields.push_back(Field::Parse(text, element.each.has_value(), item));
    } else {
      item.Fail(Quoted(item.text), " is neither ", kIdentifierRule, " nor one \"{field}\"");
    }
  }
  element.shape = JoinLabels(fixed);
}

void ReadElement(const Yaml& yaml, Element& element) {
  element.line = yaml.line;
  if (const Yaml* each = yaml.Find("each")) element.each = Field::Parse(each->Text(), false, *each);
  element.when = ReadConditions(yaml.Find("when"), element.each.has_value());
  element.properties = ReadProperties(yaml, element.each.has_value());
  element.if_missing = yaml.Flag("if_missing");
  element.optional = yaml.Flag("optional");
  element.keep = yaml.Flag("keep") && !element.if_missing;
}

Endpoint ReadEndpoint(const Yaml& yaml, const Edge& edge, const std::vector<Node>& nodes) {
  const std::string& text = yaml.Text();
  const bool in_item = edge.each.has_value();
  const std::string name = text.substr(0, text.find('['));
  if (!IsIdentifier(name)) return {.id = IdTemplate::Parse(yaml, in_item)};

  const auto node = std::ranges::find(nodes, name, &Node::name);
  if (node == nodes.end()) {
    std::vector<std::string_view> names(nodes.size());
    std::ranges::transform(nodes, names.begin(), &Node::name);
    yaml.Fail(Quoted(name), " is neither a node of this rule nor an id such as \"user:{userId}\"",
              Suggestion(name, names));
  }
  Endpoint end{.node = static_cast<size_t>(node - nodes.begin())};
  if (name != text) {
    if (!text.ends_with(']')) yaml.Fail(Quoted(text), " has an unclosed [");
    if (!node->ref) yaml.Fail("node ", Quoted(name), " needs 'ref': the field that edges name");
    end.ref =
        Field::Parse(text.substr(name.size() + 1, text.size() - name.size() - 2), in_item, yaml);
  } else if (node->each && (!in_item || node->each->choices != edge.each->choices)) {
    yaml.Fail("there is a node ", Quoted(name), " for each of ", Quoted(node->each->text),
              "; give the edge the same 'each', or pick one with ", name, "[FIELD]");
  }
  return end;
}

}  // namespace

std::vector<Condition> ReadConditions(const Yaml* yaml, bool in_item) {
  std::vector<Condition> conditions;
  if (yaml == nullptr) return conditions;
  for (const Yaml& entry : yaml->Entries("{status: open}")) {
    Condition condition{.field = Field::Parse(entry.key, in_item, entry),
                        .negated = entry.kind == Kind::kMap};
    if (condition.negated) entry.ExpectKeys("a condition", {"not"});
    const Yaml& values = condition.negated ? entry.Need("not", "a value, or a list") : entry;
    if (values.OneOrMore().empty()) values.Fail("a condition needs at least one value");
    for (const Yaml& value : values.OneOrMore()) {
      condition.or_null |= value.kind == Kind::kNull;
      if (value.kind != Kind::kNull) condition.values.insert(ComparedText(value));
    }
    conditions.push_back(std::move(condition));
  }
  return conditions;
}

Node ReadNode(const Yaml& yaml) {
  if (!IsIdentifier(yaml.key)) yaml.Fail("a node's name must be ", kIdentifierRule);
  yaml.ExpectKeys("a node", {"id", "labels", "properties", "except", "each", "ref", "when",
                             "if_missing", "optional", "keep"});
  Node node;
  node.name = yaml.key;
  ReadElement(yaml, node);
  node.id = IdTemplate::Parse(yaml.Need("id", "a template such as \"user:{userId}\""),
                              node.each.has_value());
  LeaveOutId(node.id.fields, node.properties);
  if (const Yaml* labels = yaml.Find("labels")) ReadShape(labels->OneOrMore(), node);
  if (const Yaml* ref = yaml.Find("ref")) {
    if (!node.each) ref->Fail("'ref' needs 'each'");
    node.ref = Field::Parse(ref->Text(), true, *ref);
    LeaveOutId({*node.ref}, node.properties);
  }
  node.needed_to_retire = node.is_retired();
  return node;
}

Edge ReadEdge(const Yaml& yaml, const std::vector<Node>& nodes) {
  if (const Yaml* id = yaml.kind == Kind::kMap ? yaml.Find("id") : nullptr) {
    id->Fail("an edge's id is made from its type and ends; 'key' tells parallel edges apart");
  }
  yaml.ExpectKeys("an edge", {"from", "type", "to", "key", "properties", "except", "each", "when",
                              "if_missing", "optional", "keep"});
  Edge edge;
  ReadElement(yaml, edge);
  ReadShape({&yaml.Need("type", "a name such as OWNS"), 1}, edge);
  edge.from = ReadEndpoint(yaml.Need("from", "a node's name, or an id"), edge, nodes);
  edge.to = ReadEndpoint(yaml.Need("to", "a node's name, or an id"), edge, nodes);
  if (const Yaml* key = yaml.Find("key")) {
    edge.key = IdTemplate::Parse(*key, edge.each.has_value());
    if (edge.key->fields.empty()) key->Fail("'key' is a template such as \"{lineNumber}\"");
    LeaveOutId(edge.key->fields, edge.properties);
  }
  return edge;
}

}  // namespace graphsink::mapping
