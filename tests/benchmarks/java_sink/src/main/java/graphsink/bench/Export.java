package graphsink.bench;

import java.io.File;
import tools.jackson.core.JsonEncoding;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** Writes a graph in the JSON Lines format of `graphsink export`. */
final class Export {
  private Export() {}

  static void write(Graph graph, File file) {
    var factory = JsonFactory.builder().rootValueSeparator((String) null).build();
    var mapper =
        JsonMapper.builder(factory).disable(SerializationFeature.FLUSH_AFTER_WRITE_VALUE).build();
    try (JsonGenerator json = mapper.createGenerator(file, JsonEncoding.UTF8)) {
      for (var node : graph.nodes.entrySet()) {
        begin(json, "node", node.getKey(), node.getValue());
        json.writePOJOProperty("labels", node.getValue().labels());
        end(json, node.getValue());
      }
      for (var edge : graph.edges.entrySet()) {
        Delta.EdgeKey key = edge.getKey();
        begin(json, "edge", key.id(), edge.getValue());
        json.writeStringProperty("type", key.type());
        json.writeStringProperty("from", key.from());
        json.writeStringProperty("to", key.to());
        end(json, edge.getValue());
      }
    }
  }

  private static void begin(JsonGenerator json, String element, String id, State state) {
    json.writeStartObject();
    json.writeStringProperty("element", element);
    json.writeStringProperty("id", id);
    json.writeNumberProperty("version", state.version());
    json.writeBooleanProperty("deleted", state.deleted());
  }

  private static void end(JsonGenerator json, State state) {
    json.writePOJOProperty("properties", state.properties());
    json.writeEndObject();
    json.writeRaw('\n');
  }
}
