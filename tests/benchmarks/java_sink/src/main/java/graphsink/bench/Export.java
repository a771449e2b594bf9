package graphsink.bench;

import com.fasterxml.jackson.core.JsonEncoding;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.File;
import java.io.IOException;

/** Writes a graph in the JSON Lines format of `graphsink export`. */
final class Export {
  private Export() {}

  static void write(Graph graph, File file) throws IOException {
    var mapper = JsonMapper.builder().disable(SerializationFeature.FLUSH_AFTER_WRITE_VALUE).build();
    try (JsonGenerator json = mapper.createGenerator(file, JsonEncoding.UTF8)) {
      json.setRootValueSeparator(null);
      for (var node : graph.nodes.entrySet()) {
        begin(json, "node", node.getKey(), node.getValue());
        json.writePOJOField("labels", node.getValue().labels());
        end(json, node.getValue());
      }
      for (var edge : graph.edges.entrySet()) {
        Delta.EdgeKey key = edge.getKey();
        begin(json, "edge", key.id(), edge.getValue());
        json.writeStringField("type", key.type());
        json.writeStringField("from", key.from());
        json.writeStringField("to", key.to());
        end(json, edge.getValue());
      }
    }
  }

  private static void begin(JsonGenerator json, String element, String id, State state)
      throws IOException {
    json.writeStartObject();
    json.writeStringField("element", element);
    json.writeStringField("id", id);
    json.writeNumberField("version", state.version());
    json.writeBooleanField("deleted", state.deleted());
  }

  private static void end(JsonGenerator json, State state) throws IOException {
    json.writePOJOField("properties", state.properties());
    json.writeEndObject();
    json.writeRaw('\n');
  }
}
