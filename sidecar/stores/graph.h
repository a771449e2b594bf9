#pragma once

#include <cstdint>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_set.h"
#include "delta/batch.h"
#include "stores/huge_pages.h"

namespace graphsink {

// The contract's rules on a graph in memory. Elements never move or go away. Not thread-safe.
class Graph {
 public:
  struct Edge;

  // What nodes and edges have in common.
  struct Element {
    int64_t version = kPlaceholderVersion;
    const std::string* shape = nullptr;
    char* properties_data = nullptr;
    uint32_t properties_size = 0;
    uint32_t properties_capacity = 0;
    uint32_t id_size = 0;
    bool deleted = false;
  };

  // The id follows each of these in memory, which saves a cache miss on every lookup.
  struct Node : Element {
    // Lists of edges, newest first.
    const Edge* first_out = nullptr;
    const Edge* first_in = nullptr;
  };
  struct Edge : Element {
    const Node* from = nullptr;
    const Node* to = nullptr;
    const Edge* next_out = nullptr;
    const Edge* next_in = nullptr;
  };

  Graph() = default;
  ~Graph();

  // Returns the stale rows.
  RowIndexes Apply(const Batch& batch);

  // Null if absent.
  [[nodiscard]] const Node* FindNode(std::string_view id) const;
  [[nodiscard]] const Edge* FindEdge(std::string_view id, std::string_view type,
                                     std::string_view from, std::string_view to) const;
  // Whatever their types and ends.
  [[nodiscard]] std::vector<const Edge*> EdgesWithId(std::string_view id) const;

  // In the order that they were created.
  [[nodiscard]] std::span<const Node* const> nodes() const { return nodes_; }
  [[nodiscard]] std::span<const Edge* const> edges() const { return edges_; }

  template <typename T>
  static std::string_view IdOf(const T& element) {
    return {reinterpret_cast<const char*>(&element + 1), element.id_size};
  }

  // Valid until the next Apply.
  static Delta StateOf(const Node& node);
  static Delta StateOf(const Edge& edge);

 private:
  // Finds elements by a hash that the caller has already, and a test of the caller's.
  template <typename T>
  class Index {
   public:
    explicit Index(std::pmr::memory_resource* memory) : slots_(memory) {}

    // These load ahead what Find will touch: first the slot, and later the element.
    void PrefetchSlot(uint64_t hash) const { slots_.prefetch(Slot{hash, nullptr}); }
    void PrefetchElement(uint64_t hash) const {
      if (const T* element = Find(hash, [](const T&) { return true; })) {
        __builtin_prefetch(element);
        __builtin_prefetch(element + 1);
      }
    }

    template <typename Test>
    [[nodiscard]] T* Find(uint64_t hash, Test test) const {
      const auto slot = slots_.find(Wanted<Test>{hash, test});
      return slot == slots_.end() ? nullptr : slot->element;
    }

    void Insert(uint64_t hash, T* element) { slots_.insert(Slot{hash, element}); }

   private:
    struct Slot {
      uint64_t hash;
      T* element;
    };
    template <typename Test>
    struct Wanted {
      uint64_t hash;
      Test test;
    };
    struct Hash {
      using is_transparent = void;
      size_t operator()(const auto& key) const { return key.hash; }
    };
    struct Equal {
      using is_transparent = void;
      bool operator()(const Slot& a, const Slot& b) const { return a.element == b.element; }
      template <typename Test>
      bool operator()(const Slot& slot, const Wanted<Test>& wanted) const {
        return slot.hash == wanted.hash && wanted.test(*slot.element);
      }
    };

    absl::flat_hash_set<Slot, Hash, Equal, std::pmr::polymorphic_allocator<Slot>> slots_;
  };

  using Rows = std::span<const Delta* const>;

  void ApplyNodes(Rows rows, const std::string* shape, uint32_t first_row, RowIndexes& stale);
  void ApplyEdges(Rows rows, const std::string* type, uint32_t first_row, RowIndexes& stale);
  [[nodiscard]] Node* FindNode(std::string_view id, uint64_t hash) const;
  [[nodiscard]] Edge* FirstEdge(std::string_view id, uint64_t id_hash) const;
  // `first` is FirstEdge of the key's id. The key needs its identity_hash.
  [[nodiscard]] Edge* FindEdge(Edge* first, const Delta& key, const Node* from,
                               const Node* to) const;
  Node& NodeOrPlaceholder(std::string_view id, uint64_t hash);
  Edge& EdgeOrNew(const Delta& delta, uint64_t id_hash, Node& from, Node& to);
  template <typename T>
  T& NewElement(std::string_view id);
  // Returns false if the delta is stale.
  bool Update(Element& element, const Delta& delta, const std::string* shape);
  const std::string* Intern(std::string_view shape);
  std::pmr::memory_resource& MemoryFor(size_t capacity);
  void FreeProperties(const Element& element);

  static constexpr size_t kLargestPooledBytes = 1024;

  HugePages pages_;
  std::pmr::monotonic_buffer_resource element_memory_{&pages_};
  std::pmr::unsynchronized_pool_resource property_memory_{
      {.largest_required_pool_block = kLargestPooledBytes}, &pages_};
  bool has_large_properties_ = false;
  absl::node_hash_set<std::string> shapes_;
  const std::string* no_labels_ = Intern("");
  Index<Node> node_index_{&pages_};
  // The first edge with each id, by that id alone, so that a query by id needs no index of its own.
  Index<Edge> edge_index_{&pages_};
  // Any later edge with that id, a twin: by its identity, and under the first.
  Index<Edge> twin_index_{&pages_};
  absl::flat_hash_map<const Edge*, std::vector<const Edge*>> twins_;
  std::pmr::vector<const Node*> nodes_{&pages_};
  std::pmr::vector<const Edge*> edges_{&pages_};
};

}  // namespace graphsink
