#include "mapping/expander.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "delta/printable.h"
#include "delta/properties_reader.h"

namespace graphsink::mapping {

using Kind = JsonValue::Kind;

void Expander::Begin(TextArena& arena, std::vector<Delta>& deltas) {
  arena_ = &arena;
  deltas_ = &deltas;
  first_delta_ = indexed_to_ = deltas.size();
  if (!earlier_.empty()) earlier_.clear();
  wire_bytes_ = text_bytes_ = 0;
  retired_.clear();
}

void Expander::Add(const Rule& rule, int64_t version) {
  const size_t start = deltas_->size();
  Expand(rule, version, Mode::kAdd);
  for (; indexed_to_ < start; ++indexed_to_) {
    const Delta& delta = (*deltas_)[indexed_to_];
    if (delta.version == 0) continue;
    earlier_.try_emplace({delta.element, delta.id, delta.version}, indexed_to_);
  }
  if (earlier_.empty()) return;
  for (const Delta& delta : std::span(*deltas_).subspan(start)) {
    const auto found = earlier_.find({delta.element, delta.id, delta.version});
    if (found == earlier_.end()) continue;
    const Delta& first = (*deltas_)[found->second];
    if (first.shape == delta.shape && first.properties == delta.properties) continue;
    Refuse("the rule at line ", rule.line, " and an earlier one give ", Quoted(delta.id),
           " different labels or properties, which are not merged; make their 'when' exclude each "
           "other, or mark one 'if_missing: true'");
  }
}

void Expander::End() {
  if (retired_.empty()) return;
  present_.clear();
  for (const Delta& delta : std::span(*deltas_).subspan(first_delta_)) {
    // What is only added if missing does not outweigh a delete.
    if (delta.version > 0) present_.emplace(delta.element, delta.id);
  }
  for (const Delta& delta : retired_) {
    if (present_.emplace(delta.element, delta.id).second) Push(delta);
  }
}

template <typename Visit>
void Expander::ForEachItem(const Element& element, Visit visit) {
  if (!element.each) return visit(nullptr, 0);
  const JsonValue* array = event_.Find(*element.each, nullptr);
  if (array == nullptr && !MayLack(element)) {
    event_.RefuseLacking(*element.each, nullptr, "an 'each' that is not 'optional'");
  }
  if (array == nullptr || array->is_null()) return;
  if (array->kind != Kind::kArray) Refuse("field ", Quoted(element.each->text), " is not an array");
  size_t index = 0;
  try {
    for (const JsonValue& item : *array) {
      visit(&item, index);
      ++index;
    }
  } catch (const Refusal& refusal) {
    Refuse(Printable(element.each->text), "[", index, "]: ", refusal.what());
  }
}

void Expander::Expand(const Rule& rule, int64_t version, Mode mode) {
  version_ = version;
  mode_ = mode;
  if (nodes_.size() < rule.nodes.size()) nodes_.resize(rule.nodes.size());
  for (size_t i = 0; i < rule.nodes.size(); ++i) {
    const Node& node = rule.nodes[i];
    if (retiring() && !node.needed_to_retire) continue;
    nodes_[i].by_item.clear();
    if (node.ref) nodes_[i].by_ref.clear();
    ForEachItem(node, [&](const JsonValue* item, size_t) { ExpandNode(node, item, nodes_[i]); });
  }
  for (const Edge& edge : rule.edges) {
    if (retiring() && !edge.is_retired()) continue;
    ForEachItem(edge,
                [&](const JsonValue* item, size_t index) { ExpandEdge(rule, edge, item, index); });
  }
}

void Expander::ExpandNode(const Node& node, const JsonValue* item, NodeIds& ids) {
  const bool wanted = node.when.empty() || event_.FirstUnmet(node.when, item) == nullptr;
  const Id id = wanted ? Fill(node.id, node, item) : std::nullopt;
  ids.by_item.push_back(id);
  if (node.ref) {
    const Id ref = event_.Name(*node.ref, item);
    if (!ref && id) event_.RefuseLacking(*node.ref, item, "'ref'");
    if (ref) event_.Spend(ref->size());
    if (ref && ids.by_ref.try_emplace(*ref, id).first->second != id) {
      Refuse("two different items have ", Quoted(*ref), " as their ", Quoted(node.ref->text));
    }
  }
  if (!id || (retiring() && !node.is_retired())) return;
  Delta delta{.id = *id};
  if (!retiring()) delta.shape = ShapeOf(node, item, /*is_node=*/true);
  Emit(delta, node, item);
}

void Expander::ExpandEdge(const Rule& rule, const Edge& edge, const JsonValue* item, size_t index) {
  if (!edge.when.empty() && event_.FirstUnmet(edge.when, item) != nullptr) return;
  const Id from = EndOf(rule, edge, edge.from, item, index);
  if (!from) return;
  const Id to = EndOf(rule, edge, edge.to, item, index);
  if (!to) return;
  const Id key = edge.key ? Fill(*edge.key, edge, item) : std::nullopt;
  if (edge.key && !key) return;
  Delta delta{.shape = ShapeOf(edge, item, /*is_node=*/false),
              .from = *from,
              .to = *to,
              .element = ElementKind::kEdge};
  if (delta.shape.empty()) return;
  text_.Clear();
  AppendEdgeId(delta, key, text_);
  delta.id = Keep(text_.text());
  Emit(delta, edge, item);
}

Expander::Id Expander::EndOf(const Rule& rule, const Edge& edge, const Endpoint& end,
                             const JsonValue* item, size_t index) {
  if (end.id) return Fill(*end.id, edge, item);
  const Node& node = rule.nodes[end.node];
  const NodeIds& ids = nodes_[end.node];
  if (!end.ref) return ids.by_item[node.each ? index : 0];

  const Id ref = event_.Name(*end.ref, item);
  if (!ref && MayLack(edge)) return std::nullopt;
  if (!ref) event_.RefuseLacking(*end.ref, item, "an edge");
  event_.Spend(ref->size());
  const auto found = ids.by_ref.find(*ref);
  if (found != ids.by_ref.end()) return found->second;
  Refuse("field ", Quoted(end.ref->text), " is ", Quoted(*ref), ", and no item of ",
         Quoted(node.each->text), " has that as its ", Quoted(node.ref->text));
}

Expander::Id Expander::Fill(const IdTemplate& id, const Element& element, const JsonValue* item) {
  text_.Clear();
  text_.Append(id.literals.front());
  for (size_t i = 0; i < id.fields.size(); ++i) {
    const Id value = event_.Name(id.fields[i], item);
    if (!value && MayLack(element)) {
      event_.Spend(text_.text().size());
      return std::nullopt;
    }
    if (!value) event_.RefuseLacking(id.fields[i], item, "the id " + Quoted(id.text));
    id.AppendValue(*value, text_);
    text_.Append(id.literals[i + 1]);
  }
  if (text_.text().empty()) Refuse("the id ", Quoted(id.text), " is empty");
  return Keep(text_.text());
}

std::string_view Expander::ShapeOf(const Element& element, const JsonValue* item, bool is_node) {
  if (element.shape_fields.empty()) return element.shape;
  labels_.clear();
  for (const std::string_view label :
       absl::StrSplit(element.shape, kLabelSeparator, absl::SkipEmpty())) {
    labels_.push_back(label);
  }
  const std::string_view what = is_node ? "a label" : "an edge's type";
  for (const Field& field : element.shape_fields) {
    const auto add = [&](const JsonValue& label) {
      // Sorting a label costs more than its text does.
      constexpr size_t kStepsToSort = 12;
      event_.Spend(label.text.size() + kStepsToSort);
      if (label.kind != Kind::kString || !IsIdentifier(label.text)) {
        Refuse("field ", Quoted(field.text), " is ", Quoted(label.text), ", and ", what,
               " must be ", kIdentifierRule);
      }
      labels_.push_back(label.text);
    };
    const JsonValue* value = event_.Find(field, item);
    if (value == nullptr || value->is_null()) {
      if (!MayLack(element)) event_.RefuseLacking(field, item, what);
    } else if (is_node && value->kind == Kind::kArray) {
      for (const JsonValue& label : *value) add(label);
    } else {
      add(*value);
    }
  }
  return labels_.size() == 1 ? Keep(labels_.front()) : Keep(JoinLabels(labels_));
}

void Expander::Emit(Delta& delta, const Element& element, const JsonValue* item) {
  delta.version = element.if_missing ? 0 : version_;
  delta.identity_hash = IdentityHash(delta);
  delta.deleted = retiring();
  if (retiring()) {
    if (retired_.size() > kMaxRecordBytes / Delta().WireBytes()) RefuseExpansion();
    retired_.push_back(delta);
    return;
  }
  if (element.properties.all_of || !element.properties.chosen.empty()) {
    delta.properties = Keep(properties_.Write(element.properties, event_, item));
  }
  Push(delta);
}

void Expander::Push(const Delta& delta) {
  wire_bytes_ += delta.WireBytes();
  if (wire_bytes_ > kMaxRecordBytes) RefuseExpansion();
  deltas_->push_back(delta);
}

std::string_view Expander::Keep(std::string_view text) {
  // An old row's ids are kept beside the new one's.
  text_bytes_ += text.size();
  if (text_bytes_ > 2 * kMaxRecordBytes) RefuseExpansion();
  return arena_->Copy(text);
}

}  // namespace graphsink::mapping
