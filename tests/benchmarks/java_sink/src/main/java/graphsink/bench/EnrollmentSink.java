package graphsink.bench;

import java.io.File;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.json.JsonMapper;

/** The baseline for a mapping: does by hand what examples/enrollments/mapping.yaml says. */
public final class EnrollmentSink {
  record Event(String studentId, String courseCode, String term, String status, String grade,
      String occurredAt) {}

  private static final ObjectReader EVENTS = new JsonMapper().readerFor(Event.class);
  private static final State LINK = new State(0, false, List.of(), Map.of());
  private static final List<String> ENROLLMENT = List.of("Enrollment");

  private final Graph graph = new Graph();
  private final LongAdder applied = new LongAdder();
  private final LongAdder stale = new LongAdder();

  public static void main(String[] args) throws InterruptedException {
    if (args.length != 2 && args.length != 3) {
      System.err.println("usage: EnrollmentSink BROKERS TOPIC [EXPORT_FILE]");
      System.exit(2);
    }
    TopicReader.exitOnFailure();
    var sink = new EnrollmentSink();
    int readers = Runtime.getRuntime().availableProcessors();
    var finished = new CountDownLatch(readers);
    for (int i = 0; i < readers; i++) {
      int number = i;
      Thread.ofPlatform().daemon().start(() -> {
        try (var reader = new TopicReader(args[0], args[1], number, readers, sink::map)) {
          reader.catchUp();
          finished.countDown();
        }
      });
    }
    finished.await();
    System.err.println("done: " + sink.applied + " applied, " + sink.stale + " stale");
    if (args.length == 3) {
      Export.write(sink.graph, new File(args[2]));
    }
  }

  private void map(ConsumerRecord<String, byte[]> record) {
    Event event = EVENTS.readValue(record.value());
    String id = "enrollment:" + escape(event.studentId()) + "/" + escape(event.courseCode()) + "/"
        + escape(event.term());
    Map<String, Object> properties = HashMap.newHashMap(6);
    properties.put("studentId", event.studentId());
    properties.put("courseCode", event.courseCode());
    properties.put("term", event.term());
    properties.put("status", event.status());
    properties.put("grade", event.grade());
    properties.put("occurredAt", event.occurredAt());
    properties.values().removeIf(Objects::isNull);
    long version = version(Instant.parse(event.occurredAt()), record.offset());
    count(graph.apply(new Delta.Node(id, new State(version, false, ENROLLMENT, properties))));
    link(addIfMissing("student:", "Student", "studentId", event.studentId()), "HAS_ENROLLMENT", id);
    link(id, "IN_COURSE", addIfMissing("course:", "Course", "courseCode", event.courseCode()));
    link(id, "IN_TERM", addIfMissing("term:", "Term", "term", event.term()));
  }

  private String addIfMissing(String prefix, String label, String property, String value) {
    String id = prefix + value;
    count(!graph.nodes.containsKey(id)
        && graph.nodes.putIfAbsent(id, new State(0, false, List.of(label), Map.of(property, value)))
            == null);
    return id;
  }

  // Both ends are known to exist.
  private void link(String from, String type, String to) {
    var key = new Delta.EdgeKey(type + "|" + from + "|" + to, type, from, to);
    count(graph.edges.putIfAbsent(key, LINK) == null);
  }

  private void count(boolean wasApplied) {
    (wasApplied ? applied : stale).increment();
  }

  private static String escape(String value) {
    return value.replace("%", "%25").replace("/", "%2F");
  }

  // As docs/mappings.md has it, for the workload's whole milliseconds.
  private static long version(Instant time, long offset) {
    long milli = time.getNano() / 1_000_000;
    long low = milli == 0 ? offset % (1 << 25) : (1 << 25) + (milli << 21) + offset % (1 << 20);
    return (time.getEpochSecond() << 31) + low + 1;
  }
}
