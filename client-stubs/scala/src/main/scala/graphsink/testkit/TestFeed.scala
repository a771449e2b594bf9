package graphsink
package testkit

import com.google.protobuf.ByteString
import graphsink.internal.ConsumerService
import java.time.Instant

/** Hands records to a consumer as one partition would, with no sidecar, broker or socket. What a
  * handler or the store throws comes straight out, and the offset then stays where it was.
  *
  * @param store
  *   gets the deltas that are produced
  */
final class TestFeed(
    consumer: Consumer,
    store: Option[Store] = None,
    topic: String = "test",
    partition: Int = 0
):
  private val Subject = "ce-subject"
  private val sink = store.map(TestSink(_))
  private var offset = 0L
  private var produced = Vector.empty[Delta | Message]

  /** Every delta produced so far. */
  def deltas: Seq[Delta] = produced.collect { case delta: Delta => delta }

  /** Every message produced so far, with the key and `ce-subject` that the sidecar would add. */
  def messages: Seq[Message] = produced.collect { case message: Message => message }

  /** Handles the message as the next record. */
  def send(message: Message, timestamp: Option[Instant] = None): Result =
    val record = consumed(message, timestamp)
    val result = ConsumerService.handle(consumer, record)
    result match
      case produce: Result.Produce => keep(produce.items, record)
      case _ => ()
    offset += 1
    result

  private def consumed(message: Message, timestamp: Option[Instant]): Record =
    import message.{headers, key}
    val value = message.value.getOrElse(ByteString.EMPTY)
    val record = Record(topic, partition, offset, timestamp, key, value, "", headers)
    val subject = record.header(Subject).orElse(key).filter(_.isValidUtf8)
    record.copy(subject = subject.fold("")(_.toStringUtf8))

  private def keep(items: Seq[Delta | Message], source: Record): Unit =
    val newDeltas = items.collect { case delta: Delta => delta }
    val newMessages = items.collect { case message: Message => published(message, source) }
    if sink.nonEmpty && newMessages.nonEmpty then
      throw IllegalStateException("a Message needs a topic; give this feed no store")
    if newDeltas.nonEmpty then sink.foreach(_.send(newDeltas*))
    produced = produced ++ newDeltas ++ newMessages

  private def published(message: Message, source: Record): Message =
    val subject = Some(source.subject).filter(_.nonEmpty).map(ByteString.copyFromUtf8)
    val keyed = message.copy(key = message.key.orElse(subject).orElse(source.key))
    if message.headers.exists(_._1 == Subject) then keyed
    else subject.fold(keyed)(keyed.withHeader(Subject, _))
