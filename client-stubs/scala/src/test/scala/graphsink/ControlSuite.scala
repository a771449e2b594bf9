package graphsink

import graphsink.internal.{Address, Transport}
import io.grpc.stub.StreamObserver
import java.nio.file.Files
import scala.concurrent.duration.*
import scala.util.Try

/** The client's calls that wait for a sidecar or change it. */
class ControlSuite extends Fixtures:
  private def run(options: String*): Client =
    val address = socket()
    Child(Seq(sidecar, "run", "--listen", address) ++ options)
    val client = closing(Client(address))
    eventually(Try(client.status()).toOption.filter(_.store.report.nonEmpty))
    client

  private def scripted(service: v1.SinkGrpc.SinkImplBase): Client =
    val address = socket()
    val server = Transport.listen(Address.parse(address), Seq(service), ServerSecurity())
    closing[AutoCloseable](() => server.shutdownNow().awaitTermination())
    closing(Client(address))

  test("a push is stored, waited for and tailed"):
    val client = run("--push")
    val events = closing(client.tail())
    val node = Delta.node("a", 2, Seq("A"), Map("n" -> 1))
    val edge = Delta.edge("e", 3, "T", "a", "b")
    assertEquals(client.ingest(node, Message(edge.value).withKey(edge.key)), 2L)
    val applied = events.take(2).collect { case TailEvent.Applied(_, row) => row }
    assertEquals(applied.toSet, Set(node.row, edge.row))
    client.waitForAll()
    client.waitForNode("a", 2)
    client.waitForEdge(EdgeKey("e", "T", "a", "b"), 3)
    intercept[CallFailed.TimedOut](client.waitForNode("a", 3, 200.millis))
    intercept[CallFailed.TimedOut](client.waitForEdge(EdgeKey("e", "T", "a", "b"), 4, 200.millis))
    assert(client.status().ready)

  test("a push that is refused or too large says so"):
    val client = run("--push")
    val events = closing(client.tail(refusedOnly = true))
    client.ingest(Delta.node("a", 1))
    val refused = intercept[CallFailed.Refused](client.ingest(Message("""{"kind":"node"}""")))
    val event = events.next().asInstanceOf[TailEvent.Refused]
    assertEquals(event.action, RefusalAction.Returned)
    mentions(refused.getMessage, event.reason)
    intercept[CallFailed.TooLarge](client.ingest(Seq.fill(100_001)(Message.deletion)*))
    intercept[CallFailed.TooLarge](client.ingest(Message(new Array[Byte](65 << 20))))

  test("pause and resume show in the status"):
    val client = run("--file", shop)
    client.pause()
    assertEquals(client.status().state, SinkState.Paused)
    client.resume()
    client.waitForAll()
    assertEquals(client.status().state, SinkState.CaughtUp)
    intercept[CallFailed.WrongState](client.ingest(Delta.node("a", 1)))
    intercept[CallFailed.NotFound](client.waitForRecord(RecordPosition("absent", 4, 0)))

  test("a consumer that throws holds its partition until the record is skipped"):
    val consumer = startConsumer: record =>
      record.subject match
        case "done" => Result.Done
        case "bad" => sys.error("no such cart")
        case id => Result.Produce(Delta.node(id, record.offset))
    val lines = Seq("done", "bad", "last").map(key => s"""{"key":"$key","value":{}}\n""")
    val file = Files.writeString(folder().resolve("events.jsonl"), lines.mkString)
    val client = run("--file", file.toString, "--consumer", consumer.address)
    val hold = eventually(client.status().partitions.flatMap(_.failure).headOption)
    assertEquals((hold.cause, hold.blamed), (HoldCause.ConsumerFailed, false))
    val last = RecordPosition("", 0, hold.offset + 1)
    val blocked = intercept[CallFailed.TimedOut](client.waitForRecord(last, 200.millis))
    mentions(blocked.getMessage, "no such cart")
    intercept[CallFailed.WrongState](client.skip(last))
    val skipped = client.skip(last.copy(offset = hold.offset))
    mentions(skipped.hold.reason, "no such cart")
    mentions(skipped.setting, s":0:${hold.offset}")
    client.waitForRecord(last)
    val status = client.status()
    assertEquals(status.counts, Counts(1, 0, 0, done = 1, skipped = 1))
    assertEquals(status.consumer, Some(ConsumerStatus(consumer.address, None)))
    assertEquals(client.scan().map(_.id).toList, List("last"))

  test("a pushed event keeps its topic, key and headers"):
    val consumer = startConsumer: record =>
      val parts = Seq(record.topic, record.subject, record.header("h").get.toStringUtf8)
      Result.Produce(Delta.node(parts.mkString("/"), 1))
    val client = run("--push", "--consumer", consumer.address)
    client.ingestAs("carts", Message("{}").withKey("c1").withHeader("h", "v"))
    assertEquals(client.scan().map(_.id).toList, List("carts/c1/v"))

  test("a full queue, missed events and an absent sidecar can be told apart"):
    val client = scripted:
      new v1.SinkGrpc.SinkImplBase:
        override def ingest(push: v1.IngestRequest, out: StreamObserver[v1.IngestResponse]): Unit =
          out.onError(io.grpc.Status.RESOURCE_EXHAUSTED.asException)
        override def tail(ask: v1.TailRequest, out: StreamObserver[v1.TailResponse]): Unit =
          out.onNext(v1.TailResponse.getDefaultInstance)
          out.onNext(v1.TailResponse.newBuilder.setMissed(9).build)
          out.onCompleted()
    intercept[CallFailed.Busy](client.ingest(Message.deletion))
    assertEquals(client.tail().toList, List(TailEvent.Missed(9)))
    assertEquals(intercept[CallFailed](client.pause()).code, "UNIMPLEMENTED")
    intercept[CallFailed.Unavailable](closing(Client(socket())).tail())
