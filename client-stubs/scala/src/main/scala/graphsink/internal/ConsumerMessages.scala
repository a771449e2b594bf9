package graphsink
package internal

import com.google.protobuf.ByteString
import java.time.Instant
import scala.jdk.CollectionConverters.*

/** The messages of consumer.proto, to and from the SDK's types. */
private[graphsink] object ConsumerMessages:
  def record(request: v1.ConsumeRequest, consumed: v1.ConsumedRecord): Record =
    import consumed.*
    Record(
      request.getTopic,
      request.getPartition,
      getOffset,
      Option.when(getTimestampMs != 0)(Instant.ofEpochMilli(getTimestampMs)),
      Option.when(hasKey)(getKey),
      getValue,
      getSubject,
      getHeadersList.asScala.toVector.map(header => header.getName -> header.getValue)
    )

  def answer(result: Result): v1.ConsumeResult =
    val builder = v1.ConsumeResult.newBuilder
    val outcome = result match
      case Result.Done => v1.Outcome.OUTCOME_DONE
      case Result.Ignore => v1.Outcome.OUTCOME_IGNORE
      case produce: Result.Produce =>
        produce.items.foreach:
          case delta: Delta => builder.addDeltas(ByteString.copyFromUtf8(delta.value))
          case message: Message => builder.addMessages(produced(message))
        v1.Outcome.OUTCOME_PRODUCE
    builder.setOutcome(outcome).build

  def failure(outcome: v1.Outcome, reason: String): v1.ConsumeResult =
    v1.ConsumeResult.newBuilder.setOutcome(outcome).setReason(reason).build

  def headers(message: Message): java.util.List[v1.Header] =
    val all = message.headers.map: (name, value) =>
      v1.Header.newBuilder.setName(name).setValue(value).build
    all.asJava

  private def produced(message: Message): v1.ProducedMessage =
    val builder = v1.ProducedMessage.newBuilder.addAllHeaders(headers(message))
    message.key.foreach(builder.setKey)
    message.value.foreach(builder.setValue)
    builder.build
