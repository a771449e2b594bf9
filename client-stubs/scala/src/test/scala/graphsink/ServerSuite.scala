package graphsink

import graphsink.testkit.TestSink
import io.grpc.Status.Code
import io.grpc.health.v1.HealthCheckResponse.ServingStatus
import io.grpc.health.v1.{HealthCheckRequest, HealthGrpc}
import java.nio.charset.StandardCharsets.UTF_8
import java.util.concurrent.TimeUnit.{MILLISECONDS, SECONDS}
import java.util.concurrent.{CountDownLatch, Semaphore}
import scala.concurrent.duration.*
import scala.jdk.CollectionConverters.*

class ServerSuite extends Fixtures:
  private class Blocking extends Store:
    private val entries = Semaphore(0)
    val release = CountDownLatch(1)
    def entered(calls: Int): Boolean = entries.tryAcquire(calls, 30, SECONDS)
    def enteredAgain: Boolean = entries.tryAcquire(200, MILLISECONDS)
    def apply(batch: Batch): Unit =
      entries.release()
      release.await()

  private def futures(server: Server) = v1.GraphStoreGrpc.newFutureStub(connect(server.address))

  test("checkpoints move only after apply returns, and never back"):
    val server = start(batch => if batch.head.properties.nonEmpty then throw Conflict())
    val store = stub(server)
    store.applyDelta(request(0, 5))
    failure(store.applyDelta(request(5, 9, """{"fail":true}""")))
    store.applyDelta(request(0, 2))
    assertEquals(report(server).checkpoints, Seq(checkpoint(5)))

  test("a gap is refused before the store sees it"):
    val status = failure(stub(start(_ => fail("applied"))).applyDelta(request(4, 5)))
    assertEquals(status.getCode, Code.FAILED_PRECONDITION)
    mentions(status.getDescription, "topic partition 3 up to 0, but the batch starts at 4")

  test("errors become status codes"):
    val cases = Seq(
      (Rejected("too long"), Code.INVALID_ARGUMENT, "too long"),
      (Conflict("deadlock"), Code.ABORTED, "deadlock"),
      (Unavailable("down"), Code.UNAVAILABLE, "down"),
      (Behind("wiped"), Code.FAILED_PRECONDITION, "wiped"),
      (IllegalArgumentException("bug"), Code.INTERNAL, "java.lang.IllegalArgumentException: bug"),
      (StackOverflowError("deep"), Code.INTERNAL, "java.lang.StackOverflowError: deep"),
      (io.grpc.Status.INVALID_ARGUMENT.asException, Code.INTERNAL, "StatusException")
    )
    for (error, code, text) <- cases do
      val status = failure(stub(start(_ => throw error)).applyDelta(request()))
      assertEquals(status.getCode, code)
      mentions(status.getDescription, text)

  test("a long error is cut between characters"):
    val status = failure(stub(start(_ => throw Rejected("€" * 9999))).applyDelta(request()))
    assertEquals(status.getDescription, "€" * (2048 / "€".getBytes(UTF_8).length))

  test("stale rows are passed on, and a batch may exceed gRPC's usual limit"):
    val store = stub(start(Graph()))
    val large = request(json = s"""{"text":"${"x" * (17 << 20)}"}""")
    assertEquals(store.applyDelta(large).getStaleRowsCount, 0)
    assertEquals(store.applyDelta(large).getStaleRowsList.asScala.map(_.toInt).toList, List(0))

  test("columns of different lengths are refused"):
    val uneven = request().toBuilder
    uneven.getNodesBuilder(0).addIds("extra")
    val status = failure(stub(start(ignore)).applyDelta(uneven.build))
    assertEquals(status.getCode, Code.INVALID_ARGUMENT)

  test("an abandoned call still excludes the next, and Status answers meanwhile"):
    val store = Blocking()
    val server = start(store)
    val calls = futures(server)
    val abandoned = calls.applyDelta(request())
    assert(store.entered(1))
    abandoned.cancel(true)
    val next = calls.applyDelta(request())
    assert(report(server).status.serving)
    assert(!store.enteredAgain)
    store.release.countDown()
    next.get(30, SECONDS)
    assert(store.entered(1))

  test("a shared store runs as many calls as it declares, and reports its own checkpoints"):
    val store = new Blocking with OwnCheckpoints:
      def checkpoints(): Seq[Checkpoint] = Seq(checkpoint(40))
    val options = Options("db", shared = true, 3, batchRows = Some(500), batchBytes = Some(4096))
    val server = start(store, options)
    val calls = Seq.fill(4)(futures(server).applyDelta(request(40, 41)))
    assert(store.entered(3))
    assert(!store.enteredAgain)
    store.release.countDown()
    calls.foreach(_.get(30, SECONDS))
    assertEquals(report(server), StoreReport(options, Status(), Seq(checkpoint(40))))

  test("a shared store needs its own checkpoints"):
    val error = intercept[IllegalArgumentException](start(ignore, Options(shared = true)))
    mentions(error.getMessage, "OwnCheckpoints")

  test("status and gRPC health follow the store"):
    val fine = Status(detail = "fine", nodeCount = Some(0))
    class Flaky extends ReportsStatus, OwnCheckpoints:
      @volatile var broken = ""
      def apply(batch: Batch): Unit = ()
      def status(): Status = if broken == "status" then sys.error("no database") else fine
      def checkpoints(): Seq[Checkpoint] = if broken == "table" then sys.error("no table") else Nil
    val store = Flaky()
    val server = start(store)
    val health = HealthGrpc.newBlockingStub(connect(server.address))
    val ask = HealthCheckRequest.getDefaultInstance
    val watch = health.watch(ask)
    assertEquals(report(server).status, fine)
    assertEquals(watch.next().getStatus, ServingStatus.SERVING)
    store.broken = "status"
    assertEquals(report(server).status, Status(false, "java.lang.RuntimeException: no database"))
    store.broken = "table"
    assertEquals(report(server).status, Status(false, "java.lang.RuntimeException: no table"))
    assertEquals(health.check(ask).getStatus, ServingStatus.NOT_SERVING)
    assertEquals(watch.next().getStatus, ServingStatus.NOT_SERVING)

  test("stop lets a running apply finish and answer"):
    val store = Blocking()
    val server = start(store)
    val call = futures(server).applyDelta(request())
    assert(store.entered(1))
    val stopping = Thread(() => server.close())
    stopping.start()
    stopping.join(400)
    assert(stopping.isAlive)
    store.release.countDown()
    assertEquals(call.get(30, SECONDS).getStaleRowsCount, 0)
    stopping.join()

  test("stop interrupts an apply that outlasts its grace"):
    val store = Blocking()
    val server = start(store)
    val call = futures(server).applyDelta(request())
    assert(store.entered(1))
    server.stop(10.millis)
    intercept[java.util.concurrent.ExecutionException](call.get(30, SECONDS))

  test("the reader has the protocol's defaults, errors and pages"):
    val graph = Graph()
    val padding = Map("text" -> "x" * 3000)
    TestSink(graph).send((1 to 1001).map(i => Delta.edge("e", 1, "T", "hub", s"n$i", padding))*)
    val reader = v1.GraphReaderGrpc.newBlockingStub(connect(start(graph).address))
    def from(id: String) = v1.NeighborsRequest.newBuilder.setNodeId(id)
    val found = reader.neighbors(from("hub").build)
    assertEquals((found.getEdgesCount, found.getTruncated), (1000, true))
    assertEquals(reader.neighbors(from("n1").build).getEdgesCount, 1)
    assertEquals(failure(reader.neighbors(from("absent").build)).getCode, Code.NOT_FOUND)
    val negative = from("hub").setDepth(-1).build
    assertEquals(failure(reader.neighbors(negative)).getCode, Code.INVALID_ARGUMENT)
    val pages = reader.scan(v1.ScanRequest.getDefaultInstance).asScala.toList
    assertEquals(pages.map(_.getEdgesCount).sum, 1001)
    assertEquals(pages.map(_.getSerializedSize < 1100000), List(true, true, true))

  test("a scan ends when its caller leaves"):
    val ended = CountDownLatch(1)
    val endless = new Store with Reader:
      def apply(batch: Batch): Unit = ()
      def get(query: GetQuery): Elements = Elements(Nil, Nil)
      def neighbors(query: NeighborsQuery): Option[Neighborhood] = None
      def scan(query: ScanQuery)(emit: Row => Unit): Unit =
        try while true do emit(NodeTombstone("n" * 1000, 1))
        finally ended.countDown()
    val rows = closing(Client(start(endless).address)).scan()
    assertEquals(rows.next().version, 1L)
    rows.close()
    assert(ended.await(30, SECONDS))
    assert(!rows.hasNext)

  test("a store with no reader says so"):
    val client = closing(Client(start(ignore).address))
    assertEquals(intercept[CallFailed](client.get(GetQuery(Seq("n")))).code, "UNIMPLEMENTED")
