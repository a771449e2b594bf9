package graphsink.bench;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import tools.jackson.core.JacksonException;

/** One thread's share of a topic's partitions, as checked deltas or as records. */
final class TopicReader implements AutoCloseable {
  private final KafkaConsumer<String, byte[]> consumer;
  private final List<TopicPartition> partitions;
  private final Consumer<ConsumerRecord<String, byte[]>> onRecord;

  TopicReader(String brokers, String topic, int reader, int readers, Consumer<Delta> onDelta,
      Runnable onEmptyRecord) {
    this(brokers, topic, reader, readers, record -> handle(record, onDelta, onEmptyRecord));
  }

  TopicReader(String brokers, String topic, int reader, int readers,
      Consumer<ConsumerRecord<String, byte[]>> onRecord) {
    this.onRecord = onRecord;
    Map<String, Object> config = Map.ofEntries(Map.entry("bootstrap.servers", brokers),
        Map.entry("isolation.level", "read_committed"), Map.entry("auto.offset.reset", "earliest"),
        Map.entry("enable.metrics.push", false), Map.entry("fetch.max.wait.ms", 25),
        // The system's socket buffer grows as needed, where the default stays at 64 KB.
        Map.entry("receive.buffer.bytes", -1));
    consumer = new KafkaConsumer<>(config, new StringDeserializer(), new ByteArrayDeserializer());
    partitions = consumer.partitionsFor(topic)
                     .stream()
                     .filter(partition -> partition.partition() % readers == reader)
                     .map(partition -> new TopicPartition(topic, partition.partition()))
                     .toList();
    consumer.assign(partitions);
  }

  /** Makes a failure in any thread end the program. */
  static void exitOnFailure() {
    Thread.setDefaultUncaughtExceptionHandler((_, error) -> {
      error.printStackTrace();
      System.exit(1);
    });
  }

  /** Returns at the end that the topic has now. */
  void catchUp() {
    Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
    while (partitions.stream().anyMatch(p -> consumer.position(p) < ends.get(p))) {
      poll();
    }
  }

  void follow() {
    while (!partitions.isEmpty()) {
      poll();
    }
  }

  @Override
  public void close() {
    consumer.close();
  }

  private void poll() {
    consumer.poll(Duration.ofMillis(100)).forEach(onRecord);
  }

  private static void handle(
      ConsumerRecord<String, byte[]> record, Consumer<Delta> onDelta, Runnable onEmptyRecord) {
    if (record.value() == null || record.value().length == 0) {
      onEmptyRecord.run();
      return;
    }
    try {
      onDelta.accept(DeltaReader.read(record.key(), record.value()));
    } catch (JacksonException | IllegalArgumentException e) {
      throw new IllegalStateException(
          "refused partition " + record.partition() + " offset " + record.offset(), e);
    }
  }
}
