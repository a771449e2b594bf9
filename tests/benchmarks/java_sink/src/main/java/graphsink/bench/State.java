package graphsink.bench;

import java.util.List;
import java.util.Map;

/** What a store holds for one element. An edge has no labels. */
record State(long version, boolean deleted, List<String> labels, Map<String, Object> properties) {
  static final State PLACEHOLDER = new State(-1, false, List.of(), Map.of());

  static State tombstone(long version) {
    return new State(version, true, List.of(), Map.of());
  }

  /** On a tie the first stays. */
  static State newer(State first, State second) {
    return second.version > first.version ? second : first;
  }
}
