package graphsink.bench;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Times nodes whose version is when they were published, in microseconds. Thread-safe. */
final class Latencies {
  private final List<Long> micros = new ArrayList<>();

  /** Call it just after applying the node. The node `last` prints the others' times. */
  synchronized void record(Delta.Node node) {
    if (node.id().equals("last")) {
      System.err.println(
          "latencies_us: " + micros.stream().map(String::valueOf).collect(Collectors.joining(" ")));
    } else {
      micros.add(ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now()) - node.state().version());
    }
  }
}
