package graphsink.postgres

import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.{ISO_8859_1, UTF_8}

/** Streams rows into a table in COPY's binary format, which has nothing to escape. */
private final class BinaryCopy(tx: Transaction, target: String):
  private val TextOid = 25
  private val JsonbVersion: Byte = 1

  private val copy = tx.driver.getCopyAPI.copyIn(s"COPY $target FROM STDIN (FORMAT binary)")
  private var buffer = ByteBuffer.allocate(64 << 10)

  // The signature, no flags and no extension.
  buffer.put("PGCOPY\n\u00ff\r\n\u0000".getBytes(ISO_8859_1)).putInt(0).putInt(0)

  def beginRow(columns: Int): Unit = room(2).putShort(columns.toShort): Unit
  def bigint(value: Long): Unit = field(8).putLong(value): Unit
  def boolean(value: Boolean): Unit = field(1).put((if value then 1 else 0).toByte): Unit

  def text(value: String): Unit =
    val bytes = value.getBytes(UTF_8)
    field(bytes.length).put(bytes): Unit

  def jsonb(json: String): Unit =
    val bytes = json.getBytes(UTF_8)
    field(1 + bytes.length).put(JsonbVersion).put(bytes): Unit

  def texts(values: Seq[String]): Unit =
    val items = values.map(_.getBytes(UTF_8))
    // One dimension, no nulls, the items' type, and then the dimension's length and first index.
    val array = field(20 + items.foldLeft(0)(_ + 4 + _.length))
    array.putInt(1).putInt(0).putInt(TextOid).putInt(items.size).putInt(1)
    items.foreach(item => array.putInt(item.length).put(item))

  def end(): Unit =
    beginRow(-1)
    flush()
    copy.endCopy(): Unit

  private def field(bytes: Int): ByteBuffer = room(4 + bytes).putInt(bytes)

  private def room(bytes: Int): ByteBuffer =
    if buffer.remaining < bytes then flush()
    if buffer.capacity < bytes then buffer = ByteBuffer.allocate(bytes)
    buffer

  private def flush(): Unit =
    copy.writeToCopy(buffer.array, 0, buffer.position)
    buffer.clear(): Unit
