package graphsink.bench;

import java.net.URI;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.Set;
import tools.jackson.databind.ObjectMapper;

/** Writes a batch in one transaction with JDBC batch upserts, into the ready store's tables. */
final class JdbcWriter {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Connection connection;
  private final PreparedStatement nodes;
  private final PreparedStatement placeholders;
  private final PreparedStatement edges;

  JdbcWriter() throws SQLException {
    URI url = URI.create(System.getenv("POSTGRES_URL"));
    String[] login = url.getUserInfo().split(":", 2);
    connection = DriverManager.getConnection("jdbc:postgresql://" + url.getHost() + ":"
            + url.getPort() + url.getPath() + "?reWriteBatchedInserts=true",
        login[0], login[1]);
    connection.setAutoCommit(false);
    nodes = connection.prepareStatement("""
        INSERT INTO graphsink.nodes AS held (id, version, deleted, labels, properties)
        VALUES (?, ?, ?, ?, ?::jsonb)
        ON CONFLICT (id) DO UPDATE SET version = excluded.version, deleted = excluded.deleted,
          labels = excluded.labels, properties = excluded.properties
        WHERE held.version < excluded.version""");
    placeholders = connection.prepareStatement(
        "INSERT INTO graphsink.nodes (id) VALUES (?) ON CONFLICT DO NOTHING");
    edges = connection.prepareStatement("""
        INSERT INTO graphsink.edges AS held (from_id, type, to_id, id, version, deleted, properties)
        VALUES (?, ?, ?, ?, ?, ?, ?::jsonb)
        ON CONFLICT (from_id, type, to_id, id) DO UPDATE SET version = excluded.version,
          deleted = excluded.deleted, properties = excluded.properties
        WHERE held.version < excluded.version""");
  }

  void write(Batch batch) {
    try {
      writeNodes(batch);
      writePlaceholders(batch);
      writeEdges(batch);
      connection.commit();
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  private void writeNodes(Batch batch) throws SQLException {
    for (var node : batch.nodes.entrySet()) {
      State state = node.getValue();
      nodes.setString(1, node.getKey());
      nodes.setLong(2, state.version());
      nodes.setBoolean(3, state.deleted());
      nodes.setObject(4, state.labels().toArray(String[] ::new));
      nodes.setString(5, JSON.writeValueAsString(state.properties()));
      nodes.addBatch();
    }
    nodes.executeBatch();
  }

  private void writePlaceholders(Batch batch) throws SQLException {
    Set<String> known = new HashSet<>(batch.nodes.keySet());
    for (Delta.EdgeKey key : batch.edges.keySet()) {
      for (String id : new String[] {key.from(), key.to()}) {
        if (known.add(id)) {
          placeholders.setString(1, id);
          placeholders.addBatch();
        }
      }
    }
    placeholders.executeBatch();
  }

  private void writeEdges(Batch batch) throws SQLException {
    for (var edge : batch.edges.entrySet()) {
      Delta.EdgeKey key = edge.getKey();
      State state = edge.getValue();
      edges.setString(1, key.from());
      edges.setString(2, key.type());
      edges.setString(3, key.to());
      edges.setString(4, key.id());
      edges.setLong(5, state.version());
      edges.setBoolean(6, state.deleted());
      edges.setString(7, JSON.writeValueAsString(state.properties()));
      edges.addBatch();
    }
    edges.executeBatch();
  }
}
