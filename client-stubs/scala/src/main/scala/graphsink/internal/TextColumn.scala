package graphsink.internal

import java.nio.charset.StandardCharsets.UTF_8
import scala.collection.immutable.AbstractSeq

/** A batch's column as it arrived, in UTF-8. A text is decoded when it is first read. */
private[graphsink] final class TextColumn(private val encoded: Array[Array[Byte]])
    extends AbstractSeq[String], IndexedSeq[String]:
  // A race only decodes twice.
  private val decoded = new Array[String](encoded.length)

  def length: Int = encoded.length

  def apply(index: Int): String =
    if decoded(index) == null then decoded(index) = String(encoded(index), UTF_8)
    decoded(index)

private[graphsink] object TextColumn:
  /** The caller must not change the arrays. */
  def utf8(column: IndexedSeq[String]): Array[Array[Byte]] = column match
    case received: TextColumn => received.encoded
    case _ => column.iterator.map(_.getBytes(UTF_8)).toArray
