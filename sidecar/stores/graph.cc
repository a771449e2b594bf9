#include "stores/graph.h"

#include <algorithm>
#include <array>
#include <memory>

namespace graphsink {
namespace {

// Rows are applied a few at a time, after their memory has been asked for, so that their cache
// misses overlap.
constexpr size_t kRowsAtATime = 32;

Delta CommonStateOf(const Graph::Element& element, std::string_view id, ElementKind kind) {
  Delta state{.id = id,
              .shape = *element.shape,
              .version = element.version,
              .element = kind,
              .deleted = element.deleted};
  if (element.properties_size > 0) {
    state.properties = std::string_view(element.properties_data, element.properties_size);
  }
  return state;
}

}  // namespace

Graph::~Graph() {
  // The pool frees its own blocks at once, but not the large ones.
  if (!has_large_properties_) return;
  for (const Node* node : nodes_) FreeProperties(*node);
  for (const Edge* edge : edges_) FreeProperties(*edge);
}

// The pool keeps blocks above its largest size in a sorted list, which is quadratic to fill.
std::pmr::memory_resource& Graph::MemoryFor(size_t capacity) {
  if (capacity <= kLargestPooledBytes) return property_memory_;
  has_large_properties_ = true;
  return *std::pmr::new_delete_resource();
}

void Graph::FreeProperties(const Element& element) {
  if (element.properties_data == nullptr) return;
  MemoryFor(element.properties_capacity)
      .deallocate(element.properties_data, element.properties_capacity, 1);
}

RowIndexes Graph::Apply(const Batch& batch) {
  RowIndexes stale;
  uint32_t row = 0;
  for (const Batch::Group& group : batch.groups) {
    const std::string* shape = Intern(group.front()->shape);
    for (Rows rest = group; !rest.empty();) {
      const Rows rows = rest.first(std::min(rest.size(), kRowsAtATime));
      if (rows.front()->is_node()) {
        ApplyNodes(rows, shape, row, stale);
      } else {
        ApplyEdges(rows, shape, row, stale);
      }
      row += rows.size();
      rest = rest.subspan(rows.size());
    }
  }
  return stale;
}

void Graph::ApplyNodes(Rows rows, const std::string* shape, uint32_t first_row, RowIndexes& stale) {
  for (const Delta* delta : rows) node_index_.PrefetchSlot(delta->identity_hash);
  for (const Delta* delta : rows) node_index_.PrefetchElement(delta->identity_hash);
  for (uint32_t i = 0; i < rows.size(); ++i) {
    const Delta& delta = *rows[i];
    Node& node = NodeOrPlaceholder(delta.id, delta.identity_hash);
    if (!Update(node, delta, shape)) stale.push_back(first_row + i);
  }
}

void Graph::ApplyEdges(Rows rows, const std::string* type, uint32_t first_row, RowIndexes& stale) {
  std::array<uint64_t, kRowsAtATime> from_hashes{};
  std::array<uint64_t, kRowsAtATime> to_hashes{};
  std::array<uint64_t, kRowsAtATime> id_hashes{};
  for (size_t i = 0; i < rows.size(); ++i) {
    from_hashes[i] = NodeHash(rows[i]->from);
    to_hashes[i] = NodeHash(rows[i]->to);
    id_hashes[i] = NodeHash(rows[i]->id);
    node_index_.PrefetchSlot(from_hashes[i]);
    node_index_.PrefetchSlot(to_hashes[i]);
    edge_index_.PrefetchSlot(id_hashes[i]);
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    node_index_.PrefetchElement(from_hashes[i]);
    node_index_.PrefetchElement(to_hashes[i]);
    edge_index_.PrefetchElement(id_hashes[i]);
  }
  for (uint32_t i = 0; i < rows.size(); ++i) {
    const Delta& delta = *rows[i];
    Node& from = NodeOrPlaceholder(delta.from, from_hashes[i]);
    Node& to = NodeOrPlaceholder(delta.to, to_hashes[i]);
    Edge& edge = EdgeOrNew(delta, id_hashes[i], from, to);
    if (!Update(edge, delta, type)) stale.push_back(first_row + i);
  }
}

bool Graph::Update(Element& element, const Delta& delta, const std::string* shape) {
  if (delta.version <= element.version) return false;
  const size_t size = delta.properties == kNoProperties ? 0 : delta.properties.size();
  if (size > element.properties_capacity || size < element.properties_capacity / 2) {
    // Some slack, so that a counter which gains a digit does not move its element's properties.
    constexpr size_t kStep = 16;
    const size_t capacity = (size + kStep - 1) / kStep * kStep;
    char* data = size > 0 ? static_cast<char*>(MemoryFor(capacity).allocate(capacity, 1)) : nullptr;
    FreeProperties(element);
    element.properties_data = data;
    element.properties_capacity = capacity;
  }
  std::copy_n(delta.properties.data(), size, element.properties_data);
  element.properties_size = size;
  element.version = delta.version;
  element.shape = shape;
  element.deleted = delta.deleted;
  return true;
}

Graph::Node& Graph::NodeOrPlaceholder(std::string_view id, uint64_t hash) {
  if (Node* node = FindNode(id, hash)) return *node;
  Node& node = NewElement<Node>(id);
  node_index_.Insert(hash, &node);
  nodes_.push_back(&node);
  return node;
}

Graph::Edge& Graph::EdgeOrNew(const Delta& delta, uint64_t id_hash, Node& from, Node& to) {
  Edge* first = FirstEdge(delta.id, id_hash);
  if (Edge* found = FindEdge(first, delta, &from, &to)) return *found;
  Edge& edge = NewElement<Edge>(delta.id);
  edge.from = &from;
  edge.to = &to;
  edge.next_out = std::exchange(from.first_out, &edge);
  edge.next_in = std::exchange(to.first_in, &edge);
  if (first == nullptr) {
    edge_index_.Insert(id_hash, &edge);
  } else {
    twin_index_.Insert(delta.identity_hash, &edge);
    twins_[first].push_back(&edge);
  }
  edges_.push_back(&edge);
  return edge;
}

template <typename T>
T& Graph::NewElement(std::string_view id) {
  T* element = std::construct_at(
      static_cast<T*>(element_memory_.allocate(sizeof(T) + id.size(), alignof(T))));
  element->shape = no_labels_;
  element->id_size = id.size();
  std::ranges::copy(id, reinterpret_cast<char*>(element + 1));
  return *element;
}

const std::string* Graph::Intern(std::string_view shape) { return &*shapes_.emplace(shape).first; }

Graph::Node* Graph::FindNode(std::string_view id, uint64_t hash) const {
  return node_index_.Find(hash, [&](const Node& node) { return IdOf(node) == id; });
}

Graph::Edge* Graph::FirstEdge(std::string_view id, uint64_t id_hash) const {
  return edge_index_.Find(id_hash, [&](const Edge& edge) { return IdOf(edge) == id; });
}

Graph::Edge* Graph::FindEdge(Edge* first, const Delta& key, const Node* from,
                             const Node* to) const {
  const auto fits = [&](const Edge& edge) {
    return edge.from == from && edge.to == to && *edge.shape == key.shape;
  };
  if (first == nullptr || fits(*first)) return first;
  return twin_index_.Find(key.identity_hash,
                          [&](const Edge& twin) { return fits(twin) && IdOf(twin) == key.id; });
}

const Graph::Node* Graph::FindNode(std::string_view id) const { return FindNode(id, NodeHash(id)); }

const Graph::Edge* Graph::FindEdge(std::string_view id, std::string_view type,
                                   std::string_view from, std::string_view to) const {
  Delta key{.id = id, .shape = type, .from = from, .to = to, .element = ElementKind::kEdge};
  key.identity_hash = IdentityHash(key);
  return FindEdge(FirstEdge(id, NodeHash(id)), key, FindNode(from), FindNode(to));
}

std::vector<const Graph::Edge*> Graph::EdgesWithId(std::string_view id) const {
  const Edge* first = FirstEdge(id, NodeHash(id));
  if (first == nullptr) return {};
  std::vector<const Edge*> edges = {first};
  if (const auto twins = twins_.find(first); twins != twins_.end()) {
    edges.insert(edges.end(), twins->second.begin(), twins->second.end());
  }
  return edges;
}

Delta Graph::StateOf(const Node& node) {
  return CommonStateOf(node, IdOf(node), ElementKind::kNode);
}

Delta Graph::StateOf(const Edge& edge) {
  Delta state = CommonStateOf(edge, IdOf(edge), ElementKind::kEdge);
  state.from = IdOf(*edge.from);
  state.to = IdOf(*edge.to);
  return state;
}

}  // namespace graphsink
