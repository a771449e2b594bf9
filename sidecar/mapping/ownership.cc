#include "mapping/ownership.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_join.h"
#include "delta/printable.h"
#include "mapping/meaning.h"

namespace graphsink::mapping {
namespace {

template <typename Kind>
struct Claim {
  const Rule* rule;
  const Kind* element;
  // Equal for rules that have the same topics and table.
  size_t owner;
};

std::string OwnerName(const Rule& rule) {
  if (rule.table) return "table " + Quoted(rule.table->name);
  if (rule.topics.empty()) return "the rule with no topic";
  return "topic " + Quoted(absl::StrJoin(rule.topics, ", "));
}

// For two claims on what may be one element.
template <typename Kind>
void CheckOneOwner(const Claim<Kind>& first, const Claim<Kind>& second, std::string_view what) {
  if (first.element->if_missing || second.element->if_missing) return;
  if (first.owner != second.owner) {
    RefuseAt(second.element->line, "two owners: ", OwnerName(*second.rule), " and ",
             OwnerName(*first.rule), " (line ", first.element->line, ") both write these ", what,
             ", and each would erase the other's properties; mark one 'if_missing: true', or only "
             "refer to them from an edge");
  }
  if (first.rule->version.kind != second.rule->version.kind) {
    RefuseAt(second.element->line, "line ", first.element->line, " writes these ", what,
             " with another kind of version, and the two do not compare");
  }
}

bool LabelsClash(const Node& a, const Node& b) {
  if (!a.shape_fields.empty() || !b.shape_fields.empty()) return false;
  const std::vector<std::string_view> ours = SplitLabels(a.shape);
  const std::vector<std::string_view> theirs = SplitLabels(b.shape);
  std::vector<std::string_view> common;
  std::ranges::set_intersection(ours, theirs, std::back_inserter(common));
  return !ours.empty() && !theirs.empty() && common.empty();
}

void CheckPair(const Claim<Node>& first, const Claim<Node>& second) {
  const Node& node = *second.element;
  if (first.element->id.literals != node.id.literals) return;
  CheckOneOwner(first, second, "nodes");
  if (!LabelsClash(*first.element, node)) return;
  RefuseAt(node.line, Quoted(node.id.text), " and ", Quoted(first.element->id.text), " (line ",
           first.element->line,
           ") can give one id to nodes with different labels; start each with its own prefix, or "
           "if they are the same things, give them a label in common");
}

void CheckPair(const Claim<Edge>& first, const Claim<Edge>& second) {
  const Edge& a = *first.element;
  const Edge& b = *second.element;
  const auto meet = [](const IdTemplate& x, const IdTemplate& y) {
    return x.literals == y.literals || x.MayMeet(y);
  };
  if ((a.shape == b.shape || a.shape.empty() || b.shape.empty()) &&
      meet(first.rule->IdOf(a.from), second.rule->IdOf(b.from)) &&
      meet(first.rule->IdOf(a.to), second.rule->IdOf(b.to)) &&
      a.key.has_value() == b.key.has_value() && (!a.key || meet(*a.key, *b.key))) {
    CheckOneOwner(first, second, "edges");
  }
}

void CheckPair(const IdTemplate* first, const IdTemplate* second) {
  if (first->literals == second->literals || !first->MayMeet(*second)) return;
  RefuseAt(second->line, Quoted(second->text), " and ", Quoted(first->text), " (line ", first->line,
           ") could give one id to different nodes; start each with a prefix of its own");
}

template <typename Item>
void AddChecked(std::vector<Item>& items, const Item& item) {
  for (const Item& earlier : items) CheckPair(earlier, item);
  items.push_back(item);
}

bool HoldsTopic(const IdTemplate& id) {
  return std::ranges::any_of(
      id.fields, [](const Field& field) { return field.choices[0].root == Path::Root::kTopic; });
}

// Elements are compared in pairs, and each edge by its ends, so these bound that work.
void CheckSize(const std::vector<Rule>& rules) {
  constexpr size_t kMostElements = 1000;
  constexpr size_t kMostEndsBytes = size_t{2} << 20;
  size_t elements = 0;
  size_t ends_bytes = 0;
  for (const Rule& rule : rules) {
    elements += rule.nodes.size() + rule.edges.size();
    if (elements > kMostElements) {
      RefuseAt(rule.line, "the mapping is over the limit of 1,000 nodes and edges");
    }
    for (const Edge& edge : rule.edges) {
      ends_bytes += EndsBytes(rule, edge);
      if (ends_bytes > kMostEndsBytes) {
        RefuseAt(edge.line, "over the limit of 2 MiB with the nodes that edges name written out");
      }
    }
  }
}

}  // namespace

void CheckOwnership(const std::vector<Rule>& rules) {
  CheckSize(rules);
  std::map<std::pair<Names, std::string>, size_t> owners;
  std::vector<const IdTemplate*> ids;
  std::vector<Claim<Node>> nodes;
  std::vector<Claim<Edge>> edges;
  for (const Rule& rule : rules) {
    const size_t owner =
        owners.try_emplace({rule.topics, rule.table ? rule.table->name : ""}, owners.size())
            .first->second;
    for (const Node& node : rule.nodes) {
      AddChecked(ids, &node.id);
      AddChecked(nodes, {&rule, &node, owner});
    }
    for (const Edge& edge : rule.edges) {
      for (const Endpoint* end : {&edge.from, &edge.to}) {
        // A fixed id means that very node. With no prefix, the event says which kind it means.
        if (!end->id || end->id->fields.empty() || end->id->literals.front().empty()) continue;
        AddChecked(ids, &*end->id);
      }
      AddChecked(edges, {&rule, &edge, owner});
    }
    if (rule.topics.size() > 1) CheckSharedRule(rule, *rule.topics.begin(), *rule.topics.rbegin());
  }
}

void CheckSharedRule(const Rule& rule, std::string_view topic, std::string_view other_topic) {
  using enum Version::Kind;
  if (rule.version.kind != kOffset && rule.version.kind != kLogPosition) return;
  const auto check = [&](const Element& element, bool holds_topic) {
    if (element.if_missing || holds_topic) return;
    RefuseAt(element.line, "two owners: topics ", Quoted(topic), " and ", Quoted(other_topic),
             " would both write this, and their ",
             rule.version.kind == kOffset ? "offsets" : "log positions",
             " do not compare; put {$topic} in the id, or take the version from a timestamp");
  };
  for (const Node& node : rule.nodes) check(node, HoldsTopic(node.id));
  for (const Edge& edge : rule.edges) {
    check(edge, HoldsTopic(rule.IdOf(edge.from)) || HoldsTopic(rule.IdOf(edge.to)) ||
                    (edge.key && HoldsTopic(*edge.key)));
  }
}

}  // namespace graphsink::mapping
