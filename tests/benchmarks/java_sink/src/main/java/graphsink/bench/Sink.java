package graphsink.bench;

import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;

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

  public static void main(String[] args) throws IOException, InterruptedException {
    boolean latency = args.length > 0 && args[0].equals("--latency");
    if (args.length != 3 && (latency || args.length != 2)) {
      System.err.println("usage: Sink BROKERS TOPIC [EXPORT_FILE] | --latency BROKERS TOPIC");
      System.exit(2);
    }
    Thread.setDefaultUncaughtExceptionHandler((_, error) -> {
      error.printStackTrace();
      System.exit(1);
    });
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

  private void read(int reader) {
    try (var consumer = newConsumer()) {
      List<TopicPartition> partitions =
          consumer.partitionsFor(topic)
              .stream()
              .filter(partition -> partition.partition() % readers == reader)
              .map(partition -> new TopicPartition(topic, partition.partition()))
              .toList();
      consumer.assign(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      while (partitions.stream().anyMatch(p -> consumer.position(p) < ends.get(p))) {
        consumer.poll(Duration.ofMillis(100)).forEach(this::handle);
      }
      finished.countDown(); // Before closing, which is not part of the time.
      while (latencies != null && !partitions.isEmpty()) {
        consumer.poll(Duration.ofMillis(100)).forEach(this::handle);
      }
    }
  }

  private KafkaConsumer<String, byte[]> newConsumer() {
    Map<String, Object> config = Map.ofEntries(Map.entry("bootstrap.servers", brokers),
        Map.entry("isolation.level", "read_committed"), Map.entry("auto.offset.reset", "earliest"),
        Map.entry("enable.metrics.push", false), Map.entry("fetch.max.wait.ms", 25),
        // The system's socket buffer grows as needed, where the default stays at 64 KB.
        Map.entry("receive.buffer.bytes", -1));
    return new KafkaConsumer<>(config, new StringDeserializer(), new ByteArrayDeserializer());
  }

  private void handle(ConsumerRecord<String, byte[]> record) {
    if (record.value() == null || record.value().length == 0) {
      passedOver.increment();
      return;
    }
    try {
      Delta delta = DeltaReader.read(record.key(), record.value());
      (graph.apply(delta) ? applied : stale).increment();
      if (latencies != null && delta instanceof Delta.Node node) {
        latencies.record(node);
      }
    } catch (IOException | IllegalArgumentException e) {
      throw new IllegalStateException(
          "refused partition " + record.partition() + " offset " + record.offset(), e);
    }
  }
}
