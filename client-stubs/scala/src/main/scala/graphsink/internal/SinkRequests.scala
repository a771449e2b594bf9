package graphsink
package internal

import com.google.protobuf.{ByteString, Duration}
import scala.concurrent.duration.{DurationInt, FiniteDuration}

/** The SDK's types, as the requests of sink.proto. */
private[graphsink] object SinkRequests:
  private val MostPushBytes = 16 << 20

  def duration(time: FiniteDuration): Duration =
    val nanos = (time.toNanos % 1.second.toNanos).toInt
    Duration.newBuilder.setSeconds(time.toSeconds).setNanos(nanos).build

  def position(record: RecordPosition): v1.RecordPosition =
    import record.*
    v1.RecordPosition.newBuilder.setTopic(topic).setPartition(partition).setOffset(offset).build

  def ingest(topic: String, records: Seq[Delta | Message]): v1.IngestRequest =
    val builder = v1.IngestRequest.newBuilder
    records.foreach(record => builder.addRecords(pushed(record).setTopic(topic)))
    val request = builder.build
    // Far past the limit, gRPC itself would refuse it, with the code that means "send it again".
    val size = request.getSerializedSize
    if size > MostPushBytes then
      throw CallFailed.TooLarge(s"the push has $size bytes, and 16 MiB is the most; split it")
    request

  private def pushed(record: Delta | Message): v1.PushedRecord.Builder =
    val builder = v1.PushedRecord.newBuilder
    record match
      case delta: Delta => builder.setValue(ByteString.copyFromUtf8(delta.value))
      case message: Message =>
        message.value.foreach(builder.setValue)
        message.key.foreach(builder.setKey)
        builder.addAllHeaders(ConsumerMessages.headers(message))
