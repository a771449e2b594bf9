package graphsink
package internal

import com.google.protobuf.Timestamp
import java.time.Instant
import scala.jdk.CollectionConverters.*

/** The messages of sink.proto, as the SDK's types. */
private[graphsink] object SinkMessages:
  def status(message: v1.SinkStatusResponse): SinkStatus =
    import message.*
    SinkStatus(
      getName,
      getVersion,
      Some(getGroup).filter(_.nonEmpty),
      numbered(SinkState.values, getStateValue),
      getRate,
      getLag,
      getLagSeconds,
      counts(getCounts),
      getSourcesList.asScala.toVector.map(source),
      getPartitionsList.asScala.toVector.map(partition),
      store(getStore),
      getWarningsList.asScala.toVector,
      instant(getStarted),
      getReady,
      Option.when(hasConsumer)(consumer(getConsumer))
    )

  def skipped(message: v1.SkipResponse): Skipped =
    Skipped(hold(message.getFailure), message.getSetting)

  def events(message: v1.TailResponse): Seq[TailEvent] =
    val missed = Option.when(message.getMissed > 0)(TailEvent.Missed(message.getMissed))
    missed.toVector ++ message.getEventsList.asScala.flatMap(event)

  // None for a kind that a newer sidecar has added.
  private def event(message: v1.TailEvent): Option[TailEvent] =
    import message.*
    val record = RecordPosition(getRecord.getTopic, getRecord.getPartition, getRecord.getOffset)
    if hasNode then Some(TailEvent.Applied(record, ReaderMessages.row(getNode)))
    else if hasEdge then Some(TailEvent.Applied(record, ReaderMessages.row(getEdge)))
    else Option.when(hasRefusal)(refused(record, getRefusal))

  private def refused(record: RecordPosition, message: v1.Refusal): TailEvent =
    import message.*
    val action = numbered(RefusalAction.values, getActionValue)
    TailEvent.Refused(record, action, Some(getKey).filter(_.nonEmpty), getReason)

  private def consumer(message: v1.ConsumerStatus): ConsumerStatus =
    ConsumerStatus(message.getAddress, problem(message.getProblem, message.getProblemSince))

  private def source(message: v1.SourceStatus): SourceStatus =
    import message.*
    SourceStatus(getName, getId, problem(getProblem, getProblemSince))

  private def partition(message: v1.PartitionStatus): PartitionStatus =
    import message.*
    PartitionStatus(
      getTopic,
      getPartition,
      numbered(PartitionState.values, getStateValue),
      getPosition,
      getEnd,
      getLag,
      getLagSeconds,
      counts(getCounts),
      Option.when(hasFailure)(hold(getFailure)),
      getGap
    )

  private def hold(message: v1.Failure): Hold =
    import message.*
    Hold(
      numbered(HoldCause.values, getCauseValue),
      getOffset,
      Some(getLine).filter(_ > 0),
      Some(getKey).filter(_.nonEmpty),
      getReason,
      getBlamed,
      instant(getSince),
      getAttempts
    )

  private def store(message: v1.StoreStatus): StoreStatus =
    import message.*
    StoreStatus(
      getAddress,
      problem(getProblem, getProblemSince),
      Option.when(hasReport)(StoreMessages.report(getReport)),
      getCalls,
      getRetries,
      getRewinds
    )

  private def counts(message: v1.Counts) =
    import message.*
    Counts(getApplied, getStale, getPassedOver, getDone, getSkipped, getSuperseded, getDeadLettered)

  private def problem(reason: String, since: Timestamp) =
    Option.when(reason.nonEmpty)(Problem(reason, instant(since)))

  private def instant(time: Timestamp) = Instant.ofEpochSecond(time.getSeconds, time.getNanos)

  private def numbered[A](values: Array[A], number: Int): A =
    values(if values.indices.contains(number) then number else 0)
