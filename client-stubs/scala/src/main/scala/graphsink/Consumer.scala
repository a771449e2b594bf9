package graphsink

import com.google.protobuf.ByteString
import java.time.Instant

/** Turns records into graph elements. A lambda will do: `serveConsumer(record => Result.Done)`.
  *
  * A record can be handled more than once, so give it the same result each time. An exception holds
  * the record's partition until a retry succeeds, and [[Rejected]] also blames the record.
  */
trait Consumer:
  def onRecord(record: Record): Result

  /** Gets the records that have no value. */
  def onDeletion(@annotation.unused record: Record): Result = Result.Ignore

/** One record of a topic, line of a file, or pushed event.
  *
  * @param value
  *   empty for a deletion
  * @param subject
  *   what it is about: its `ce-subject` header, or else its key; empty if that is not UTF-8
  * @param headers
  *   in order; a name may repeat
  */
final case class Record(
    topic: String,
    partition: Int,
    offset: Long,
    timestamp: Option[Instant],
    key: Option[ByteString],
    value: ByteString,
    subject: String,
    headers: Seq[(String, ByteString)]
):
  /** The value as text. Throws [[Rejected]] if it is not UTF-8. */
  def text: String =
    if value.isValidUtf8 then value.toStringUtf8 else throw Rejected("the value is not UTF-8")

  /** The last one of that name. */
  def header(name: String): Option[ByteString] = headers.findLast(_._1 == name).map(_._2)

enum Result:
  /** Sends the items to the store together. A [[Message]] needs a store that is a topic. */
  case Produce(items: (Delta | Message)*)

  /** The record was handled, and there is nothing to produce. */
  case Done

  /** The record is of no concern to this consumer. */
  case Ignore
