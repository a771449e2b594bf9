package graphsink.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Clients that each send one small sub-graph at a time: to a sidecar, or to Neo4j in a transaction
 * of its own. It prints how many seconds the sub-graphs took, after as many again as a warm-up.
 */
public final class PushClients {
  private static final int CLIENTS = 32;
  private static final int LIBRARIES = 20_000;
  private static final int DEPENDENCIES = 5;

  /** A delta as JSON, and its element's key. */
  private record Line(String key, String json) {}

  private PushClients() {}

  public static void main(String[] args) throws InterruptedException {
    if (args.length != 2) {
      System.err.println("usage: PushClients neo4j|URL SUB_GRAPHS");
      System.exit(2);
    }
    TopicReader.exitOnFailure();
    System.setProperty("http.maxConnections", String.valueOf(CLIENTS));
    int count = Integer.parseInt(args[1]);
    if (args[0].equals("neo4j")) {
      run(count, PushClients::batchOf, new CypherWriter()::writeTailored);
    } else {
      run(count, PushClients::bodyOf, body -> post(URI.create(args[0]), body));
    }
    System.exit(0);
  }

  private static <T> void run(int count, Function<List<Line>, T> prepare, Consumer<T> send)
      throws InterruptedException {
    List<T> all = IntStream.range(0, 2 * count).mapToObj(i -> prepare.apply(subGraph(i))).toList();
    sendAll(all.subList(0, count), send);
    long start = System.nanoTime();
    sendAll(all.subList(count, 2 * count), send);
    System.out.println((System.nanoTime() - start) / 1e9);
  }

  private static <T> void sendAll(List<T> requests, Consumer<T> send) throws InterruptedException {
    var next = new AtomicInteger();
    List<Thread> clients = new ArrayList<>();
    for (int client = 0; client < CLIENTS; client++) {
      clients.add(Thread.ofPlatform().start(() -> {
        for (int i = next.getAndIncrement(); i < requests.size(); i = next.getAndIncrement()) {
          send.accept(requests.get(i));
        }
      }));
    }
    for (Thread client : clients) {
      client.join();
    }
  }

  /** An application and its libraries, of which a few are popular. Sorted, against deadlocks. */
  private static List<Line> subGraph(int number) {
    var random = new Random(number * 7919L);
    var libraries = new TreeSet<String>();
    while (libraries.size() < DEPENDENCIES) {
      libraries.add("lib:" + (int) (LIBRARIES * Math.pow(random.nextDouble(), 3)));
    }
    String application = "app:" + number;
    List<Line> lines = new ArrayList<>(List.of(node(application)));
    libraries.forEach(library -> lines.add(node(library)));
    libraries.forEach(library -> lines.add(edge(application, library)));
    return lines;
  }

  private static Line node(String id) {
    return new Line("node:" + id, """
        {"kind":"node","id":"%s","version":1,"labels":["Artifact"],\
        "properties":{"group":"org.example","name":"%1$s","release":"1.0"}}""".formatted(id));
  }

  private static Line edge(String from, String to) {
    return new Line("edge:" + from + ">" + to, """
        {"kind":"edge","id":"%s>%s","version":1,"type":"DEPENDS_ON","from":"%1$s","to":"%2$s",\
        "properties":{"scope":"compile"}}""".formatted(from, to));
  }

  private static Batch batchOf(List<Line> lines) {
    var batch = new Batch();
    for (Line line : lines) {
      batch.add(DeltaReader.read(line.key(), line.json().getBytes(StandardCharsets.UTF_8)));
    }
    return batch;
  }

  private static byte[] bodyOf(List<Line> lines) {
    List<String> values = lines.stream().map(Line::json).toList();
    return String.join("\n", values).getBytes(StandardCharsets.UTF_8);
  }

  private static void post(URI uri, byte[] body) {
    try {
      var connection = (HttpURLConnection) uri.toURL().openConnection(Proxy.NO_PROXY);
      connection.setDoOutput(true);
      connection.getOutputStream().write(body);
      // It throws on any answer but a success.
      try (var answer = connection.getInputStream()) {
        answer.readAllBytes();
      }
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
