package graphsink

import scala.concurrent.duration.*
import scala.util.Try

/** A store that is still applying when its signal comes, which is until its input ends. */
object SlowStore:
  def main(arguments: Array[String]): Unit =
    serve: _ =>
      println("applying")
      System.in.read()
      println("applied")
    println("served")

class SidecarSuite extends Fixtures:
  private val memoryStore = s"$root/build/bin/memory-store-scala"

  private def run(listen: String, options: String*) =
    Child(Seq(sidecar, "run", "--file", shop, "--listen", listen) ++ options)

  private def await(client: Client)(wanted: SinkStatus => Boolean) =
    eventually(Try(client.status()).toOption.filter(wanted))

  test("the smallest store, built from the package, runs under the sidecar"):
    val built = sys.env.getOrElse("GRAPHSINK_TEST_EXAMPLE", fail("run this with `tasks test`"))
    val command = jvm(s"$built/target/classes:$built/target/dependency/*", "smallestStore")
    val output = run(socket(), ("--once" +: "--" +: command)*).exits()
    mentions(output, """node shop:north {"name":"North branch"}""")
    mentions(output, "edge cart:c2 -CONTAINS-> product:tray")
    mentions(output, "deleted has:c1:kettle")

  test("an exception on one delta holds at its line, and shows in the status"):
    val store = start(batch => if batch.exists(_.id == "shop:north") then sys.error("no shops"))
    val address = socket()
    run(address, "--store", store.address)
    val status = await(closing(Client(address)))(_.state == SinkState.Held)
    val hold = status.partitions.head.failure.get
    assertEquals((hold.cause, hold.line, hold.blamed), (HoldCause.StoreFailed, Some(4L), false))
    assertEquals(status.partitions.head.position, 3L)
    val shown = Child(Seq(sidecar, "status", "--address", address))
    shown.process.waitFor()
    mentions(shown.output, "java.lang.RuntimeException: no shops")

  test("the client reads the status and the graph"):
    val graph = Graph()
    val address = socket()
    run(address, "--store", start(graph, Options(name = "shop")).address)
    val client = closing(Client(address))
    val status = await(client)(_.state == SinkState.CaughtUp)
    assertEquals(status.counts.applied + status.counts.stale, 16L)
    assertEquals(status.store.report.map(_.options.name), Some("shop"))
    val watched = closing(client.watch(100.millis)).take(2).map(_.state).toList
    assertEquals(watched, List.fill(2)(SinkState.CaughtUp))

    val get = GetQuery(Seq("cart:c1", "absent"), edgeIds = Seq("has:c1:mug"))
    assertEquals(client.get(get).nodes.map(_.properties.long("lines")), Seq(Some(2L)))
    assertEquals(client.get(get), graph.get(get))
    val around = NeighborsQuery("cart:c1", Direction.Out, Set("CONTAINS"))
    val products = client.neighbors(around).get.nodes.map(_.id)
    assertEquals(products.sorted, Seq("product:mug", "product:teapot"))
    assertEquals(client.neighbors(NeighborsQuery("absent")), None)
    assertEquals(client.scan(ScanQuery(Set("Cart"))).map(_.id).toSet, Set("cart:c1", "cart:c2"))

  test("the client names a sidecar that is not there"):
    val address = socket()
    val error = intercept[CallFailed](closing(Client(address)).status())
    assertEquals(error.code, "UNAVAILABLE")
    mentions(error.getMessage, address)

  test("the enums follow the protocol's"):
    def same(ours: Array[?], theirs: Array[?]) =
      val names = theirs.toSeq.drop(1).dropRight(1).map(_.toString.split('_').drop(2).mkString)
      assertEquals(ours.toSeq.drop(1).map(_.toString.toUpperCase), names)
    same(SinkState.values, v1.SinkState.values)
    same(PartitionState.values, v1.PartitionState.values)
    same(HoldCause.values, v1.FailureCause.values)
    same(RefusalAction.values, v1.RefusalAction.values)

  test("SIGTERM lets a running apply finish, and serve returns"):
    val address = socket()
    val command = jvm(sys.props("java.class.path"), "graphsink.SlowStore")
    val store = Child(command, "GRAPHSINK_STORE" -> address)
    val calls = v1.GraphStoreGrpc.newFutureStub(connect(address)).withWaitForReady()
    val call = calls.applyDelta(request())
    eventually(Option.when(store.output.contains("applying"))(()))
    store.process.toHandle.destroy()
    assert(!store.process.waitFor(500, MILLISECONDS))
    store.process.getOutputStream.close()
    mentions(store.exits(), "applied\nserved")
    assertEquals(call.get().getStaleRowsCount, 0)

  test("a second process on the socket fails clearly"):
    val server = start(ignore)
    mentions(Child(Seq(memoryStore), "GRAPHSINK_STORE" -> server.address).exits(1), "in use")
    assert(report(server).status.serving)
