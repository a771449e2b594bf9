package graphsink.bench;

import java.io.File;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;

/** The baseline: a sink inside a Java service, which reads a topic to its end into a Graph. */
public final class Sink {
  private final String brokers;
  private final String topic;
  private final int readers = Runtime.getRuntime().availableProcessors();
  private final CountDownLatch finished = new CountDownLatch(readers);
  private final Graph graph = new Graph();
  private final LongAdder applied = new LongAdder();
  private final LongAdder stale = new LongAdder();
  private final LongAdder passedOver = new LongAdder();
  // Null unless the topic is followed to measure latency.
  private final Latencies latencies;

  private Sink(String brokers, String topic, Latencies latencies) {
    this.brokers = brokers;
    this.topic = topic;
    this.latencies = latencies;
  }

  public static void main(String[] args) throws InterruptedException {
    boolean latency = args.length > 0 && args[0].equals("--latency");
    if (args.length != 3 && (latency || args.length != 2)) {
      System.err.println("usage: Sink BROKERS TOPIC [EXPORT_FILE] | --latency BROKERS TOPIC");
      System.exit(2);
    }
    TopicReader.exitOnFailure();
    if (latency) {
      new Sink(args[1], args[2], new Latencies()).follow();
      return;
    }
    var sink = new Sink(args[0], args[1], null);
    sink.run();
    if (args.length == 3) {
      Export.write(sink.graph, new File(args[2]));
    }
  }

  private void follow() throws InterruptedException {
    catchUp();
    System.err.println("ready");
    Thread.sleep(Long.MAX_VALUE);
  }

  private void catchUp() throws InterruptedException {
    for (int i = 0; i < readers; i++) {
      int reader = i;
      Thread.ofPlatform().daemon().start(() -> read(reader));
    }
    finished.await();
  }

  private void run() throws InterruptedException {
    catchUp();
    System.err.println(
        "done: " + applied + " applied, " + stale + " stale, " + passedOver + " passed over");
  }

  private void read(int number) {
    try (var reader =
             new TopicReader(brokers, topic, number, readers, this::apply, passedOver::increment)) {
      reader.catchUp();
      finished.countDown(); // Before closing, which is not part of the time.
      if (latencies != null) {
        reader.follow();
      }
    }
  }

  private void apply(Delta delta) {
    (graph.apply(delta) ? applied : stale).increment();
    if (latencies != null && delta instanceof Delta.Node node) {
      latencies.record(node);
    }
  }
}
