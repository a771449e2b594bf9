#include "mapping/meaning.h"

#include <algorithm>

namespace graphsink::mapping {
namespace {

std::string Ordered(const std::vector<std::string>& parts) {
  std::string text;
  for (const std::string& part : parts) absl::StrAppend(&text, part.size(), ":", part);
  return text;
}

template <typename Items, typename Say>
std::vector<std::string> Each(const Items& items, Say say) {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const auto& item : items) parts.push_back(say(item));
  return parts;
}

std::string Say(const auto& number) { return absl::StrCat(static_cast<int64_t>(number)); }

std::string Say(const Names& names) { return Ordered({names.begin(), names.end()}); }

std::string Say(const Field& field) {
  return Ordered(Each(field.choices,
                      [](const Path& path) { return Say(path.root) + "." + Ordered(path.names); }));
}

std::vector<std::string> Say(const std::vector<Field>& fields) {
  return Each(fields, [](const Field& field) { return Say(field); });
}

std::string Say(const IdTemplate& id) {
  return Ordered({Ordered(id.literals), Ordered(Say(id.fields))});
}

template <typename Value>
std::string Say(const std::optional<Value>& value) {
  return value ? Say(*value) : "";
}

std::string Say(const std::vector<Condition>& conditions) {
  return Unordered(Each(conditions, [](const Condition& c) {
    return Ordered({Say(c.field), Say(c.values), Say(c.or_null), Say(c.negated)});
  }));
}

std::string SayElement(const Element& element) {
  const Properties& properties = element.properties;
  const auto chosen = [](const Properties::Chosen& c) { return Ordered({c.name, Say(c.field)}); };
  return Ordered({Say(element.each), Say(element.when), element.shape,
                  Unordered(Say(element.shape_fields)), Unordered(Each(properties.chosen, chosen)),
                  Say(properties.all_of), Say(properties.except), Say(element.if_missing),
                  Say(element.keep)});
}

std::string Say(const Node& node) {
  return Ordered({SayElement(node), Say(node.id), Say(node.ref)});
}

std::string SayEnd(const Rule& rule, const Endpoint& end) {
  if (end.id) return Say(end.id);
  const Node& node = rule.nodes[end.node];
  if (!node.each && node.when.empty()) return Say(node.id);
  return Ordered({Say(node.id), Say(node.each), Say(node.when), Say(node.ref), Say(end.ref)});
}

std::string Say(const Table& table) {
  std::vector<std::string> encoded;
  for (const auto& [name, type] : table.columns) {
    if (type.is_encoded()) encoded.push_back(Ordered({name, Say(type.kind), Say(type.digits)}));
  }
  return Ordered({table.name, Ordered(encoded), Say(table.snapshot_at_position)});
}

}  // namespace

std::string Meaning(const Rule& rule) {
  const Version& version = rule.version;
  // `zone: UTC` is how a hold on a time with no zone is lifted, and changes no version before it.
  const std::optional<int> zone = version.time.zone == 0 ? std::nullopt : version.time.zone;
  const auto edge = [&](const Edge& e) {
    return Ordered({SayElement(e), SayEnd(rule, e.from), SayEnd(rule, e.to), Say(e.key)});
  };
  return Ordered({rule.table ? Say(*rule.table) : "", Say(rule.when), Say(version.kind),
                  Say(version.field), Say(version.time.unit_digits), Say(zone),
                  Say(version.constant), Say(rule.delete_when), Say(rule.no_value_deletes),
                  Say(rule.previous),
                  Unordered(Each(rule.nodes, [](const Node& node) { return Say(node); })),
                  Unordered(Each(rule.edges, edge))});
}

size_t EndsBytes(const Rule& rule, const Edge& edge) {
  return SayEnd(rule, edge.from).size() + SayEnd(rule, edge.to).size();
}

std::string Unordered(std::vector<std::string> parts) {
  std::ranges::sort(parts);
  return Ordered(parts);
}

}  // namespace graphsink::mapping
