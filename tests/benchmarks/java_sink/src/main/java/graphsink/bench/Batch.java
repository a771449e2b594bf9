package graphsink.bench;

import java.util.LinkedHashMap;
import java.util.Map;

/** What one transaction writes: each element's newest state among some deltas. */
final class Batch {
  final Map<String, State> nodes = new LinkedHashMap<>();
  final Map<Delta.EdgeKey, State> edges = new LinkedHashMap<>();
  int deltas;

  void add(Delta delta) {
    deltas++;
    switch (delta) {
      case Delta.Node(String id, State state) -> nodes.merge(id, state, State::newer);
      case Delta.Edge(Delta.EdgeKey key, State state) -> edges.merge(key, state, State::newer);
    }
  }
}
