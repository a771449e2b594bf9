package graphsink
package internal

import graphsink.v1.Outcome.{OUTCOME_FAILED, OUTCOME_REJECTED}
import io.grpc.stub.{ServerCallStreamObserver, StreamObserver}
import java.lang.System.Logger.Level

/** Hands a batch's records to the handlers, one by one, until one fails. */
private[graphsink] final class ConsumerService(consumer: Consumer, pools: Pools)
    extends v1.ConsumerGrpc.ConsumerImplBase:
  override def consume(
      request: v1.ConsumeRequest,
      observer: StreamObserver[v1.ConsumeResponse]
  ): Unit = pools.batches.unary(observer):
    val call = observer.asInstanceOf[ServerCallStreamObserver[?]]
    val response = v1.ConsumeResponse.newBuilder
    val records = request.getRecordsList.iterator
    var failed = false
    // Once the sidecar has given up, its retry is waiting for this thread.
    while records.hasNext && !failed && !call.isCancelled do
      val result = answer(ConsumerMessages.record(request, records.next()))
      response.addResults(result)
      failed = result.getOutcome == OUTCOME_FAILED || result.getOutcome == OUTCOME_REJECTED
    response.build

  override def status(
      request: v1.ConsumerStatusRequest,
      observer: StreamObserver[v1.ConsumerStatusResponse]
  ): Unit = pools.reports.unary(observer)(v1.ConsumerStatusResponse.getDefaultInstance)

  private def answer(record: Record): v1.ConsumeResult =
    try ConsumerMessages.answer(ConsumerService.handle(consumer, record))
    catch
      case stop: InterruptedException if pools.batches.stopping => throw stop
      case error: Rejected => ConsumerMessages.failure(OUTCOME_REJECTED, Failures.describe(error))
      case error: Unavailable => ConsumerMessages.failure(OUTCOME_FAILED, Failures.describe(error))
      case error: Throwable =>
        val place = s"partition ${record.partition} offset ${record.offset} of '${record.topic}'"
        logger.log(Level.ERROR, s"the handler failed on $place", error)
        ConsumerMessages.failure(OUTCOME_FAILED, Failures.describe(error))

private[graphsink] object ConsumerService:
  def handle(consumer: Consumer, record: Record): Result =
    val result =
      if record.value.isEmpty then consumer.onDeletion(record) else consumer.onRecord(record)
    java.util.Objects.requireNonNull(result, "a handler must return Produce, Done or Ignore")
