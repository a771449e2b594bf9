package graphsink
package internal

import com.github.plokhotnyuk.jsoniter_scala.core.*
import java.nio.charset.StandardCharsets.UTF_8

/** Writes a row as a record of ankka.graph-delta.v1. */
private[graphsink] object DeltaJson:
  def write(row: Row): String = writeToString(row)(using Codec)

  private object Codec extends JsonValueCodec[Row]:
    def nullValue: Row = null
    def decodeValue(in: JsonReader, default: Row): Row = in.decodeError("only the sidecar reads")

    def encodeValue(row: Row, out: JsonWriter): Unit =
      def field(name: String, text: String): Unit =
        out.writeKey(name)
        out.writeVal(text)

      out.writeObjectStart()
      if row.deleted then field("kind", "tombstone")
      val element = if row.isInstanceOf[NodeRow] then "node" else "edge"
      field(if row.deleted then "element" else "kind", element)
      field("id", row.id)
      out.writeKey("version")
      out.writeVal(row.version)
      row match
        case node: Node =>
          out.writeKey("labels")
          out.writeArrayStart()
          node.labels.foreach(label => out.writeVal(label))
          out.writeArrayEnd()
        case edge: EdgeRow =>
          field("type", edge.edgeType)
          field("from", edge.from)
          field("to", edge.to)
        case _: NodeTombstone => ()
      if !row.deleted then
        out.writeKey("properties")
        out.writeRawVal(row.propertiesJson.getBytes(UTF_8))
      out.writeObjectEnd()
