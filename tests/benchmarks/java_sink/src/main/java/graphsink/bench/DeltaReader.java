package graphsink.bench;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.json.JsonMapper;

/** Binds a record with Jackson and checks it against ankka.graph-delta.v1. Thread-safe. */
final class DeltaReader {
  /** Fields are untyped because one that the kind does not use may hold anything. */
  record Fields(Object kind, Object element, Object id, Object version, Object labels, Object type,
      Object from, Object to, Object properties) {}

  private static final Set<String> RESERVED = Set.of("id", "_version", "_deleted");

  private static final ObjectReader JSON =
      JsonMapper
          .builder()
          // Slightly stricter than the contract, which lets an ignored field repeat a name.
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(StreamReadFeature.USE_FAST_BIG_NUMBER_PARSER)
          // 9007199254740993.0 is an integer, and would not survive a double.
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .build()
          .readerFor(Fields.class);

  private DeltaReader() {}

  /** Throws JacksonException for bad JSON, and IllegalArgumentException for another mistake. */
  static Delta read(String key, byte[] value) {
    Fields fields = JSON.readValue(value);
    require(fields != null, "not a JSON object");
    String id = text(fields.id(), "id must be a non-empty string");
    if (!(scalar(fields.version()) instanceof Long version) || version < 0) {
      throw new IllegalArgumentException("version must be a whole number, 0 or more");
    }
    boolean deleted = "tombstone".equals(fields.kind());
    Object element = deleted ? fields.element() : fields.kind();
    boolean node = "node".equals(element);
    require(node || "edge".equals(element), "unknown kind or element");
    String rightKey = element + ":" + id;
    if (!rightKey.equals(key)) {
      throw new IllegalArgumentException("the key must be " + rightKey);
    }

    State state = deleted ? State.tombstone(version)
                          : new State(version, false, node ? labels(fields.labels()) : List.of(),
                                properties(fields.properties()));
    return node ? new Delta.Node(id, state) : new Delta.Edge(edgeKey(id, fields), state);
  }

  private static Delta.EdgeKey edgeKey(String id, Fields fields) {
    return new Delta.EdgeKey(id, identifier(fields.type(), "type must be an identifier"),
        text(fields.from(), "from must be a node id"), text(fields.to(), "to must be a node id"));
  }

  private static List<String> labels(Object json) {
    String rule = "labels must be an array of identifiers";
    return switch (json) {
      case null -> List.of();
      case List<?> one when one.size() == 1 -> List.of(identifier(one.getFirst(), rule));
      case List<?> all -> all.stream().map(label -> identifier(label, rule)).distinct().toList();
      default -> throw new IllegalArgumentException(rule);
    };
  }

  private static Map<String, Object> properties(Object json) {
    if (json == null) {
      return Map.of();
    }
    require(json instanceof Map, "properties must be an object");
    @SuppressWarnings("unchecked") // Jackson binds every object to this type.
    var properties = (Map<String, Object>) json;
    properties.replaceAll((name, value) -> {
      require(!RESERVED.contains(name), "a property has a reserved name");
      return value instanceof List<?> items ? array(items) : scalar(value);
    });
    // The immutable copy is a fraction of the size, which spares the collector.
    return Map.copyOf(properties);
  }

  private static List<Object> array(List<?> items) {
    require(!items.isEmpty(), "an array must not be empty");
    Object[] values = items.toArray();
    for (int i = 0; i < values.length; i++) {
      values[i] = scalar(values[i]);
      require(values[i].getClass() == values[0].getClass(), "an array must be of one type");
    }
    return List.of(values);
  }

  /** Returns a String, Boolean, Long or Double. */
  private static Object scalar(Object json) {
    return switch (json) {
      case String _, Boolean _, Long _ -> json;
      case Integer small -> Long.valueOf(small);
      case BigDecimal decimal -> number(decimal);
      case BigInteger big -> number(new BigDecimal(big));
      case null, default -> throw new IllegalArgumentException("not a string, boolean or number");
    };
  }

  private static Object number(BigDecimal decimal) {
    if (decimal.stripTrailingZeros().scale() > 0) {
      return decimal.doubleValue();
    }
    try {
      return decimal.longValueExact();
    } catch (ArithmeticException e) {
      throw new IllegalArgumentException("a whole number must fit 64 bits", e);
    }
  }

  private static String identifier(Object json, String rule) {
    String name = text(json, rule);
    for (int i = 0; i < name.length(); i++) {
      char c = name.charAt(i);
      boolean letter = c == '_' || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
      require(letter || (i > 0 && c >= '0' && c <= '9'), rule);
    }
    return name;
  }

  private static String text(Object json, String rule) {
    if (json instanceof String text && !text.isEmpty()) {
      return text;
    }
    throw new IllegalArgumentException(rule);
  }

  private static void require(boolean condition, String rule) {
    if (!condition) {
      throw new IllegalArgumentException(rule);
    }
  }
}
