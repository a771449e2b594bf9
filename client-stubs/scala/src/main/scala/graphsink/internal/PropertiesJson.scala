package graphsink
package internal

import com.github.plokhotnyuk.jsoniter_scala.core.*
import java.nio.charset.StandardCharsets.UTF_8
import scala.collection.mutable

/** Properties to and from JSON text. */
private[graphsink] object PropertiesJson:
  // The default would refuse a string of over 4 million characters.
  private val config =
    ReaderConfig.withMaxCharBufSize(64 << 20).withAppendHexDumpToParseException(false)

  def read(json: String): collection.Map[String, Value] =
    readFromArray(json.getBytes(UTF_8), config)(using Codec)

  def write(entries: Seq[(String, Value)]): String =
    writeToString(mutable.LinkedHashMap.from(entries))(using Codec)

  private object Codec extends JsonValueCodec[mutable.LinkedHashMap[String, Value]]:
    def nullValue: mutable.LinkedHashMap[String, Value] = null

    def decodeValue(
        in: JsonReader,
        default: mutable.LinkedHashMap[String, Value]
    ): mutable.LinkedHashMap[String, Value] =
      val entries = mutable.LinkedHashMap.empty[String, Value]
      if !in.isNextToken('{') then in.decodeError("properties must be an object")
      readItems(in, '}')(entries(in.readKeyAsString()) = readValue(in))
      entries

    def encodeValue(entries: mutable.LinkedHashMap[String, Value], out: JsonWriter): Unit =
      out.writeObjectStart()
      entries.foreachEntry: (name, value) =>
        out.writeKey(name)
        writeValue(value, out)
      out.writeObjectEnd()

  private inline def readItems(in: JsonReader, end: Byte)(inline readItem: Unit): Unit =
    if !in.isNextToken(end) then
      in.rollbackToken()
      readItem
      while in.isNextToken(',') do readItem
      if !in.isCurrentToken(end) then in.commaError()

  private def readValue(in: JsonReader): Value =
    val first = in.nextToken()
    if first == '[' then
      val items = Vector.newBuilder[Value]
      readItems(in, ']')(items.addOne(readValue(in)): Unit)
      Value.Array(items.result())
    else
      in.rollbackToken()
      if first == '"' then Value.Text(in.readString(null))
      else if first == 't' || first == 'f' then Value.Bool(in.readBoolean())
      else if floatIsNext(in) then Value.Float(in.readDouble())
      else Value.Integer(in.readLong())

  // The sidecar gives a float a point or an exponent, and an integer neither.
  private def floatIsNext(in: JsonReader): Boolean =
    in.setMark()
    var byte = in.nextByte()
    while byte == '-' || (byte >= '0' && byte <= '9') do byte = in.nextByte()
    in.rollbackToMark()
    byte == '.' || byte == 'e' || byte == 'E'

  private def writeValue(value: Value, out: JsonWriter): Unit = value match
    case Value.Text(text) => out.writeVal(text)
    case Value.Bool(flag) => out.writeVal(flag)
    case Value.Integer(integer) => out.writeVal(integer)
    case Value.Float(float) => out.writeVal(float)
    case Value.Array(items) =>
      out.writeArrayStart()
      items.foreach(writeValue(_, out))
      out.writeArrayEnd()
