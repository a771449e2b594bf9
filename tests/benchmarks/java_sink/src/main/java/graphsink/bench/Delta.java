package graphsink.bench;

/** A record that keeps the contract's rules: an element and its whole new state. */
sealed interface Delta {
  record EdgeKey(String id, String type, String from, String to) {}

  record Node(String id, State state) implements Delta {}

  record Edge(EdgeKey key, State state) implements Delta {}
}
