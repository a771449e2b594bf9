package graphsink.bench;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The newest state of every element. Thread-safe. */
final class Graph {
  final Map<String, State> nodes = new ConcurrentHashMap<>();
  final Map<Delta.EdgeKey, State> edges = new ConcurrentHashMap<>();

  /** Returns false if the delta is stale. */
  boolean apply(Delta delta) {
    return switch (delta) {
      case Delta.Node(String id, State state) -> keepNewer(nodes, id, state);
      case Delta.Edge(Delta.EdgeKey key, State state) -> {
        ensureNode(key.from());
        ensureNode(key.to());
        yield keepNewer(edges, key, state);
      }
    };
  }

  private void ensureNode(String id) {
    // Most endpoints exist, and a lookup takes no lock.
    if (!nodes.containsKey(id)) {
      nodes.putIfAbsent(id, State.PLACEHOLDER);
    }
  }

  private static <K> boolean keepNewer(Map<K, State> elements, K key, State state) {
    return elements.merge(key, state, State::newer) == state;
  }
}
