package graphsink.bench;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.neo4j.driver.AuthTokens;
import org.neo4j.driver.Config;
import org.neo4j.driver.Driver;
import org.neo4j.driver.GraphDatabase;
import org.neo4j.driver.NotificationSeverity;
import org.neo4j.driver.SessionConfig;

/**
 * Writes a batch in one transaction with UNWIND and MERGE. The version checks take no lock, which
 * is safe because only one thread writes each partition.
 */
final class CypherWriter {
  private static final String NODES = """
      UNWIND $rows AS row
      MERGE (n:Element {id: row.state.id})
      WITH n, row WHERE coalesce(n._version, -1) < row.state._version
      """;
  private static final String ANY_NODES = NODES + """
      REMOVE n:$([label IN labels(n) WHERE label <> 'Element'])
      SET n = row.state, n:$(row.labels)
      """;
  private static final String EDGES = """
      UNWIND $rows AS row
      MERGE (a:Element {id: row.from}) ON CREATE SET a._version = -1
      MERGE (b:Element {id: row.to}) ON CREATE SET b._version = -1
      MERGE (a)-[r:%s {id: row.state.id}]->(b)
      WITH r, row WHERE coalesce(r._version, -1) < row.state._version
      SET r = row.state
      """;
  private static final String ANY_EDGES = EDGES.formatted("$(row.type)");

  // Naming the database spares a round trip.
  private static final SessionConfig SESSION = SessionConfig.forDatabase("neo4j");

  private final Driver driver;
  private final Map<String, Long> uses = new ConcurrentHashMap<>();
  private final Map<List<String>, String> nodeStatements = new ConcurrentHashMap<>();
  private final Map<String, String> edgeStatements = new ConcurrentHashMap<>();

  CypherWriter() {
    var login = AuthTokens.basic(System.getenv("NEO4J_USERNAME"), System.getenv("NEO4J_PASSWORD"));
    Config config = Config.builder()
                        .withTelemetryDisabled(true)
                        .withMinimumNotificationSeverity(NotificationSeverity.OFF)
                        .build();
    driver = GraphDatabase.driver(System.getenv("NEO4J_URI"), login, config);
    try (var session = driver.session(SESSION)) {
      session.run("CREATE CONSTRAINT element_id FOR (n:Element) REQUIRE n.id IS UNIQUE").consume();
    }
  }

  /** Two statements that take any labels and types. Thread-safe. */
  void writeGeneral(Batch batch) {
    write(batch, _ -> ANY_NODES, _ -> ANY_EDGES);
  }

  /** A static statement for each label and type, which knows that a live node keeps its labels. */
  void writeTailored(Batch batch) {
    write(batch,
        labels
        -> nodeStatements.computeIfAbsent(labels, CypherWriter::tailoredNodes),
        type -> edgeStatements.computeIfAbsent(type, _ -> EDGES.formatted("`" + type + "`")));
  }

  private static String tailoredNodes(List<String> labels) {
    return labels.isEmpty() ? ANY_NODES
                            : NODES + "SET n = row.state, n:`" + String.join("`:`", labels) + "`";
  }

  private void write(Batch batch, Function<List<String>, String> nodeStatement,
      Function<String, String> edgeStatement) {
    Map<String, List<Object>> statements = new LinkedHashMap<>();
    batch.nodes.forEach((id, state) -> {
      String statement = nodeStatement.apply(state.labels());
      Map<String, Object> row = new HashMap<>(Map.of("state", stored(id, state)));
      if (statement.equals(ANY_NODES)) {
        row.put("labels", state.labels());
      }
      statements.computeIfAbsent(statement, _ -> new ArrayList<>()).add(row);
    });
    batch.edges.forEach((key, state) -> {
      String statement = edgeStatement.apply(key.type());
      Map<String, Object> row = new HashMap<>(
          Map.of("state", stored(key.id(), state), "from", key.from(), "to", key.to()));
      if (statement.equals(ANY_EDGES)) {
        row.put("type", key.type());
      }
      statements.computeIfAbsent(statement, _ -> new ArrayList<>()).add(row);
    });
    try (var session = driver.session(SESSION)) {
      session.executeWriteWithoutResult(tx
          -> statements.forEach((text, rows) -> tx.run(withFreshPlan(text), Map.of("rows", rows))));
    }
  }

  /**
   * On an empty graph Neo4j plans to scan every edge for each row, and keeps that plan for ten
   * seconds or more. So a statement is planned again each time that its uses grow fourfold.
   */
  private String withFreshPlan(String statement) {
    long use = uses.merge(statement, 1L, Long::sum);
    boolean due = Long.bitCount(use) == 1 && Long.numberOfTrailingZeros(use) % 2 == 1;
    return due ? "CYPHER replan=force " + statement : statement;
  }

  private static Map<String, Object> stored(String id, State state) {
    Map<String, Object> properties = new HashMap<>(state.properties());
    properties.put("id", id);
    properties.put("_version", state.version());
    if (state.deleted()) {
      properties.put("_deleted", true);
    }
    return properties;
  }
}
