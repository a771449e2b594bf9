#include "stores/memory_store.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "delta/printable.h"
#include "rpc/message_limits.h"

namespace graphsink {
namespace {

using Node = Graph::Node;
using Edge = Graph::Edge;
using Names = absl::flat_hash_set<std::string_view>;

bool Visible(const Node& node, bool include_deleted) { return include_deleted || !node.deleted; }

bool Visible(const Edge& edge, bool include_deleted) {
  return include_deleted || !(edge.deleted || edge.from->deleted || edge.to->deleted);
}

bool HasAnyLabel(const Node& node, const Names& labels) {
  return std::ranges::any_of(SplitLabels(*node.shape),
                             [&](std::string_view label) { return labels.contains(label); });
}

// A breadth-first walk, which stops at the query's limit.
class Walk {
 public:
  Walk(const NeighborsQuery& query, const Node& start)
      : query_(query), types_(query.types.begin(), query.types.end()), seen_nodes_{&start} {
    next_.push_back(&start);
  }

  Neighborhood Run() && {
    for (int32_t depth = 0; depth < query_.depth && !next_.empty(); ++depth) {
      for (const Node* node : std::exchange(next_, {})) {
        if (query_.direction != Direction::kIn) Follow(node->first_out, &Edge::next_out, &Edge::to);
        if (query_.direction != Direction::kOut)
          Follow(node->first_in, &Edge::next_in, &Edge::from);
      }
    }
    return std::move(found_);
  }

 private:
  void Follow(const Edge* edge, const Edge* Edge::* next, const Node* Edge::* far_end) {
    for (; edge != nullptr && !found_.truncated; edge = edge->*next) {
      if (!types_.empty() && !types_.contains(*edge->shape)) continue;
      if (!Visible(*edge, query_.include_deleted) || !seen_edges_.insert(edge).second) continue;
      found_.truncated = std::ssize(seen_edges_) > query_.limit;
      if (found_.truncated) return;
      found_.elements.Add(Graph::StateOf(*edge));
      const Node* node = edge->*far_end;
      if (!seen_nodes_.insert(node).second) continue;
      found_.elements.Add(Graph::StateOf(*node));
      next_.push_back(node);
    }
  }

  const NeighborsQuery& query_;
  const Names types_;
  absl::flat_hash_set<const Node*> seen_nodes_;
  absl::flat_hash_set<const Edge*> seen_edges_;
  std::vector<const Node*> next_;
  Neighborhood found_;
};

}  // namespace

absl::StatusOr<StoreReport> MemoryStore::Status() {
  const auto lock = LockToRead();
  return StoreReport{.serving = true,
                     .checkpoints = checkpoints_.All(),
                     .name = "memory",
                     .node_count = std::ssize(graph_.nodes()),
                     .edge_count = std::ssize(graph_.edges()),
                     .shared = shared_,
                     .max_concurrent_calls = calls_};
}

Store::Call MemoryStore::Prepare(const Batch& batch) {
  return [this, &batch] { return Apply(batch); };
}

absl::StatusOr<RowIndexes> MemoryStore::Apply(const Batch& batch) {
  const auto lock = InTurn<std::unique_lock<std::shared_mutex>>();
  if (absl::Status status = checkpoints_.Check(batch.ranges); !status.ok()) return status;
  RowIndexes stale = graph_.Apply(batch);
  checkpoints_.Save(batch.ranges);
  return stale;
}

absl::StatusOr<Elements> MemoryStore::Get(const GetQuery& query) {
  Elements found;
  // A short query can name one large element many times.
  const auto too_large = [&] { return found.wire_bytes() > rpc::kMostMessageBytes; };
  const auto add = [&](const auto* element) {
    if (element && !too_large() && Visible(*element, query.include_deleted))
      found.Add(Graph::StateOf(*element));
  };
  Names bare_edge_ids;
  {
    const auto lock = LockToRead();
    for (const std::string& id : query.node_ids) add(graph_.FindNode(id));
    for (const GetQuery::EdgeKey& key : query.edges) {
      if (key.type.empty() && key.from.empty() && key.to.empty()) {
        bare_edge_ids.insert(key.id);
      } else {
        add(graph_.FindEdge(key.id, key.type, key.from, key.to));
      }
    }
  }
  for (const std::string_view id : bare_edge_ids) {
    const auto lock = LockToRead();
    for (const Edge* edge : graph_.EdgesWithId(id)) add(edge);
  }
  if (too_large()) {
    return absl::ResourceExhaustedError("the answer is over the limit of 64 MiB; ask for less");
  }
  return found;
}

absl::StatusOr<Neighborhood> MemoryStore::Neighbors(const NeighborsQuery& query) {
  const auto lock = LockToRead();
  const Node* start = graph_.FindNode(query.node_id);
  if (start == nullptr || !Visible(*start, query.include_deleted)) {
    return absl::NotFoundError(absl::StrCat("node ", Quoted(query.node_id),
                                            start ? " is deleted" : " is not in the store"));
  }
  return Walk(query, *start).Run();
}

absl::Status MemoryStore::Scan(const ScanQuery& query, const PageHandler& handle) {
  const Names labels(query.labels.begin(), query.labels.end());
  const Names types(query.types.begin(), query.types.end());
  const bool all = labels.empty() && types.empty();
  absl::Status status;
  if (all || !labels.empty()) {
    const auto wanted = [&](const Node& node) {
      return Visible(node, query.include_deleted) && (all || HasAnyLabel(node, labels));
    };
    status = ScanPages(&Graph::nodes, wanted, handle);
  }
  if (status.ok() && (all || !types.empty())) {
    const auto wanted = [&](const Edge& edge) {
      return (all || types.contains(*edge.shape)) && Visible(edge, query.include_deleted);
    };
    status = ScanPages(&Graph::edges, wanted, handle);
  }
  return status;
}

template <typename T, typename Test>
absl::Status MemoryStore::ScanPages(std::span<const T* const> (Graph::*list)() const, Test wanted,
                                    const PageHandler& handle) {
  constexpr size_t kPageBytes = size_t{1} << 20;
  constexpr size_t kMostLookedAtForAPage = 20'000;
  auto lock = LockToRead();
  const size_t count = (graph_.*list)().size();
  for (size_t next = 0; next < count;) {
    if (!lock) lock = LockToRead();
    Elements page;
    const size_t end = std::min(count, next + kMostLookedAtForAPage);
    for (; next < end && page.wire_bytes() < kPageBytes; ++next) {
      const T& element = *(graph_.*list)()[next];
      if (wanted(element)) page.Add(Graph::StateOf(element));
    }
    lock.unlock();
    if (page.items().empty()) continue;
    if (absl::Status status = handle(page); !status.ok()) return status;
  }
  return absl::OkStatus();
}

}  // namespace graphsink
