package graphsink

import com.google.protobuf.ByteString
import com.google.protobuf.ByteString.copyFromUtf8 as utf8
import graphsink.testkit.TestFeed
import graphsink.v1.Outcome.*
import java.time.Instant
import java.util.concurrent.TimeUnit.{MILLISECONDS, SECONDS}
import java.util.concurrent.{ConcurrentLinkedQueue, CountDownLatch, Semaphore}
import scala.jdk.CollectionConverters.*

class ConsumerSuite extends Fixtures:
  private def batch(values: String*): v1.ConsumeRequest =
    val request = v1.ConsumeRequest.newBuilder
    values.foreach(value => request.addRecordsBuilder().setValue(utf8(value)))
    request.build

  private def consume(consumer: Consumer, request: v1.ConsumeRequest): List[v1.ConsumeResult] =
    val calls = v1.ConsumerGrpc.newBlockingStub(connect(startConsumer(consumer).address))
    calls.consume(request).getResultsList.asScala.toList

  private class Blocking extends Consumer:
    val seen = ConcurrentLinkedQueue[String]()
    val entries = Semaphore(0)
    val release = CountDownLatch(1)
    def onRecord(record: Record): Result =
      seen.add(record.text)
      entries.release()
      release.await()
      Result.Done

  test("a record arrives whole, and an empty key is not a missing one"):
    val request = batch("one", "two").toBuilder.setTopic("events").setPartition(3)
    val first = request.getRecordsBuilder(0)
    first.setOffset(7).setTimestampMs(1500).setKey(ByteString.EMPTY).setSubject("cart")
    for value <- Seq("a", "b") do first.addHeadersBuilder().setName("h").setValue(utf8(value))
    val seen = ConcurrentLinkedQueue[Record]()
    consume(record => { seen.add(record); Result.Done }, request.build)
    val time = Some(Instant.ofEpochMilli(1500))
    val headers = Seq("h" -> utf8("a"), "h" -> utf8("b"))
    val expected = List(
      Record("events", 3, 7, time, Some(ByteString.EMPTY), utf8("one"), "cart", headers),
      Record("events", 3, 0, None, None, utf8("two"), "", Nil)
    )
    assertEquals(seen.asScala.toList, expected)
    assertEquals(expected.head.header("h"), Some(utf8("b")))

  test("deltas and messages are sent, with what is absent left unset"):
    val delta = Delta.node("n", 1)
    val full = Message(Array[Byte](-1)).withKey("k").withHeader("h", "v")
    val result = consume(_ => Result.Produce(delta, full, Message.deletion), batch("x")).head
    val expected = v1.ConsumeResult.newBuilder.setOutcome(OUTCOME_PRODUCE)
    val sent = expected.addDeltas(utf8(delta.value)).addMessagesBuilder()
    sent.setKey(utf8("k")).setValue(ByteString.copyFrom(Array[Byte](-1)))
    sent.addHeadersBuilder().setName("h").setValue(utf8("v"))
    expected.addMessagesBuilder()
    assertEquals(result, expected.build)

  test("deletions are ignored unless they have a handler"):
    val plain = consume(_ => Result.Done, batch("x", ""))
    assertEquals(plain.map(_.getOutcome), List(OUTCOME_DONE, OUTCOME_IGNORE))
    val deleting = new Consumer:
      def onRecord(record: Record): Result = Result.Ignore
      override def onDeletion(record: Record): Result = Result.Done
    val handled = consume(deleting, batch("x", ""))
    assertEquals(handled.map(_.getOutcome), List(OUTCOME_IGNORE, OUTCOME_DONE))

  test("a failure ends the batch, and only Rejected blames the record"):
    val cases = Seq[(() => Result, v1.Outcome, String)](
      (() => throw Rejected("no sku"), OUTCOME_REJECTED, "no sku"),
      (() => throw Unavailable("away"), OUTCOME_FAILED, "away"),
      (() => throw StackOverflowError("deep"), OUTCOME_FAILED, "StackOverflowError: deep"),
      (() => Result.Produce(Delta.node("", 1)), OUTCOME_FAILED, "id must not be empty"),
      (() => null, OUTCOME_FAILED, "must return Produce, Done or Ignore")
    )
    for (broken, outcome, reason) <- cases do
      val consumer: Consumer = record => if record.text == "bad" then broken() else Result.Done
      val results = consume(consumer, batch("good", "bad", "never"))
      assertEquals(results.map(_.getOutcome), List(OUTCOME_DONE, outcome))
      mentions(results.last.getReason, reason)

  test("handlers never overlap, an abandoned batch stops, and Status answers meanwhile"):
    val consumer = Blocking()
    val calls = v1.ConsumerGrpc.newFutureStub(connect(startConsumer(consumer).address))
    val abandoned = calls.consume(batch("first", "dropped"))
    assert(consumer.entries.tryAcquire(30, SECONDS))
    abandoned.cancel(true)
    val next = calls.consume(batch("next"))
    calls.status(v1.ConsumerStatusRequest.getDefaultInstance).get(30, SECONDS)
    assert(!consumer.entries.tryAcquire(200, MILLISECONDS))
    consumer.release.countDown()
    next.get(30, SECONDS)
    assertEquals(consumer.seen.asScala.toList, List("first", "next"))

  test("handlers overlap when asked"):
    val consumer = Blocking()
    val calls = v1.ConsumerGrpc.newFutureStub(connect(startConsumer(consumer, 2).address))
    val both = Seq("a", "b").map(value => calls.consume(batch(value)))
    assert(consumer.entries.tryAcquire(2, 30, SECONDS))
    consumer.release.countDown()
    assertEquals(both.map(_.get(30, SECONDS).getResultsCount), Seq(1, 1))

  test("the test kit keys messages as the sidecar does"):
    val own = Message("v").withKey("own").withHeader("ce-subject", "mine")
    val feed = TestFeed(_ => Result.Produce(Message("v"), own))
    val binary = Array[Byte](-1)
    feed.send(Message("x").withKey("k").withHeader("ce-subject", "cart"))
    feed.send(Message("x").withKey(binary))
    val bySubject = Message("v").withKey("cart").withHeader("ce-subject", "cart")
    assertEquals(feed.messages, Seq(bySubject, own, Message("v").withKey(binary), own))
    val stored = TestFeed(_ => Result.Produce(own), Some(Graph()))
    intercept[IllegalStateException](stored.send(Message("x")))

  test("the test kit's offset moves only past a record that was handled"):
    val feed = TestFeed(record => Result.Produce(Delta.node(record.text, record.offset)))
    feed.send(Message("a"))
    intercept[Rejected](feed.send(Message(Array[Byte](-1))))
    feed.send(Message("b"))
    assertEquals(feed.deltas.map(_.row.version), Seq(0L, 1L))
