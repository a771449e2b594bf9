#pragma once

#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "delta/delta.h"
#include "delta/text_arena.h"
#include "mapping/event.h"
#include "mapping/properties_writer.h"
#include "mapping/rule.h"

namespace graphsink::mapping {

// Makes the deltas of a rule's nodes and edges from the event as it stands. One thread reuses one.
class Expander {
 public:
  explicit Expander(Event& event) : event_(event) {}

  // Starts a record, whose deltas go to the end of `deltas`.
  void Begin(TextArena& arena, std::vector<Delta>& deltas);

  // Refuses an element that an earlier rule gave other content at the same version.
  void Add(const Rule& rule, int64_t version);
  void Retire(const Rule& rule, int64_t version) { Expand(rule, version, Mode::kRetire); }
  // For an earlier state, in which a field that an id needs may not have been set yet.
  void RetireOld(const Rule& rule, int64_t version) { Expand(rule, version, Mode::kRetireOld); }

  // Adds a tombstone for each element that was retired and not added.
  void End();

 private:
  enum class Mode : uint8_t { kAdd, kRetire, kRetireOld };
  using Id = std::optional<std::string_view>;

  // The ids of one of the rule's nodes. An absent one was left out, and so are its edges.
  struct NodeIds {
    std::vector<Id> by_item;
    absl::flat_hash_map<std::string_view, Id> by_ref;
  };

  void Expand(const Rule& rule, int64_t version, Mode mode);
  [[nodiscard]] bool MayLack(const Element& element) const {
    return element.optional || mode_ == Mode::kRetireOld;
  }
  [[nodiscard]] bool retiring() const { return mode_ != Mode::kAdd; }
  template <typename Visit>
  void ForEachItem(const Element& element, Visit visit);
  void ExpandNode(const Node& node, const JsonValue* item, NodeIds& ids);
  void ExpandEdge(const Rule& rule, const Edge& edge, const JsonValue* item, size_t index);
  Id EndOf(const Rule& rule, const Edge& edge, const Endpoint& end, const JsonValue* item,
           size_t index);
  Id Fill(const IdTemplate& id, const Element& element, const JsonValue* item);
  std::string_view ShapeOf(const Element& element, const JsonValue* item, bool is_node);
  void Emit(Delta& delta, const Element& element, const JsonValue* item);
  void Push(const Delta& delta);
  std::string_view Keep(std::string_view text);

  Event& event_;
  TextArena* arena_ = nullptr;
  std::vector<Delta>* deltas_ = nullptr;
  size_t first_delta_ = 0;
  // Where the earlier rules' elements are in `deltas_`, up to `indexed_to_`.
  absl::flat_hash_map<std::tuple<ElementKind, std::string_view, int64_t>, size_t> earlier_;
  size_t indexed_to_ = 0;
  size_t wire_bytes_ = 0;
  size_t text_bytes_ = 0;
  int64_t version_ = 0;
  Mode mode_ = Mode::kAdd;

  std::vector<NodeIds> nodes_;
  std::vector<Delta> retired_;
  absl::flat_hash_set<std::pair<ElementKind, std::string_view>> present_;
  std::vector<std::string_view> labels_;
  TextBuffer text_;
  PropertiesWriter properties_;
};

}  // namespace graphsink::mapping
