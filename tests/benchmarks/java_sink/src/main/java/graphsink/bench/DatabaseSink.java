package graphsink.bench;

import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;

/** The database baselines. Each reads a topic to its end, and takes a ready store's variables. */
public final class DatabaseSink {
  /** Each lane reads its share of the partitions, and writes one batch at a time. */
  private record Design(Consumer<Batch> writer, int batchDeltas, int lanes) {}

  private static final int PARTITIONS = 8;

  private final LongAdder written = new LongAdder();
  private final LongAdder passedOver = new LongAdder();
  private final Design design;

  private DatabaseSink(Design design) {
    this.design = design;
  }

  public static void main(String[] args) throws InterruptedException, SQLException {
    if (args.length != 3) {
      System.err.println("usage: DatabaseSink general|single|tailored|jdbc BROKERS TOPIC");
      System.exit(2);
    }
    TopicReader.exitOnFailure();
    Design design = switch (args[0]) {
      case "general" -> new Design(new CypherWriter()::writeGeneral, 1000, 1);
      case "single" -> new Design(new CypherWriter()::writeGeneral, 1, PARTITIONS);
      case "tailored" -> new Design(new CypherWriter()::writeTailored, 5000, 1);
      case "jdbc" -> new Design(new JdbcWriter()::write, 3000, 1);
      default -> throw new IllegalArgumentException("no such baseline: " + args[0]);
    };
    new DatabaseSink(design).run(args[1], args[2]);
    System.exit(0);
  }

  private void run(String brokers, String topic) throws InterruptedException {
    var finished = new CountDownLatch(design.lanes());
    for (int i = 0; i < design.lanes(); i++) {
      int number = i;
      Thread.ofPlatform().start(() -> {
        var lane = new Lane();
        try (var reader = new TopicReader(
                 brokers, topic, number, design.lanes(), lane::add, passedOver::increment)) {
          reader.catchUp();
          lane.finish();
          finished.countDown(); // Before closing, which is not part of the time.
        }
      });
    }
    finished.await();
    System.err.println("done: " + written + " written, " + passedOver + " passed over");
  }

  /** Fills the next batch while the database works on the last. */
  private final class Lane {
    private final ExecutorService thread = Executors.newSingleThreadExecutor();
    private CompletableFuture<Void> writing = CompletableFuture.completedFuture(null);
    private Batch filling = new Batch();

    void add(Delta delta) {
      filling.add(delta);
      if (design.batchDeltas() == 1) {
        write(take()); // Handing it to another thread would cost more than reading it did.
      } else if (filling.deltas == design.batchDeltas()) {
        Batch full = take();
        writing.join();
        writing = CompletableFuture.runAsync(() -> write(full), thread);
      }
    }

    void finish() {
      writing.join();
      write(take());
    }

    private Batch take() {
      Batch taken = filling;
      filling = new Batch();
      return taken;
    }

    private void write(Batch batch) {
      design.writer().accept(batch);
      written.add(batch.deltas);
    }
  }
}
