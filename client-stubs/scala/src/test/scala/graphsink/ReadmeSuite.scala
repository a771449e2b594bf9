package graphsink

import graphsink.testkit.{TestFeed, TestSink}
import java.nio.file.{Files, Path}
import scala.collection.mutable
import scala.util.{Try, Using}

object Users extends Consumer:
  def onRecord(record: Record): Result = record.text.split(' ') match
    case Array("renamed", name) =>
      val id = s"user:${record.subject}"
      Result.Produce(Delta.node(id, record.offset, Seq("User"), Map("name" -> name)))
    case Array("logged-in") => Result.Ignore
    case _ => throw Rejected("not a user's event")

  override def onDeletion(record: Record): Result =
    Result.Produce(Delta.nodeTombstone(s"user:${record.subject}", record.offset))

@main def runUsers(): Unit = serveConsumer(Users)

class ReadmeSuite extends Fixtures:
  test("every snippet of the README is here or in the example"):
    def flat(text: String) = text.linesIterator.map(_.trim).mkString("\n")
    val example = root.resolve("examples/smallest-store/scala")
    val tested = Seq(
      example.resolve("src/main/scala/SmallestStore.scala"),
      example.resolve("pom.xml"),
      Path.of("src/test/scala/graphsink/ReadmeSuite.scala")
    ).map(path => flat(Files.readString(path)))
    val readme = Files.readString(Path.of("README.md"))
    val snippets = "(?s)```(?:scala|xml)\n(.*?)```".r.findAllMatchIn(readme).map(_.group(1)).toList
    assert(snippets.nonEmpty)
    for snippet <- snippets do assert(tested.exists(_.contains(flat(snippet))), snippet)

  test("embedding"):
    val address = socket()
    def runService(query: String => Option[Long]): Unit =
      val options = Seq("--file", shop, "--store", address, "--listen", socket())
      Child(Seq(sidecar, "run", "--once") ++ options).exits()
      assertEquals(query("cart:c1"), Some(2L))

    val graph = Graph()
    Using.resource(Server.start(graph, address = address)): _ =>
      runService(id => graph.node(id).flatMap(_.properties.long("lines")))

  test("testing"):
    val graph = Graph()
    val sink = TestSink(graph)
    sink.send(Delta.node("cart:c1", 4, Seq("Cart"), Map("open" -> true, "lines" -> 2)))
    val stale = sink.send(Delta.nodeTombstone("cart:c1", 3))
    assert(stale == Seq(NodeTombstone("cart:c1", 3)))

  test("a consumer under the sidecar"):
    val (events, exported) = (folder().resolve("events"), folder().resolve("exported"))
    Files.writeString(events, """{"key":"u1","value":"renamed night-owl"}""" + "\n")
    val options = Seq("--file", s"$events", "--export", s"$exported", "--listen", socket())
    val command = jvm(sys.props("java.class.path"), "graphsink.runUsers")
    Child(Seq(sidecar, "run", "--once", "--consumer", "command") ++ options ++ ("--" +: command))
      .exits()
    mentions(Files.readString(exported), """"name":"night-owl"""")

  test("testing a consumer"):
    val graph = Graph()
    val feed = TestFeed(Users, Some(graph))
    feed.send(Message("renamed night-owl").withKey("u1"))
    assert(graph.node("user:u1").flatMap(_.properties.text("name")).contains("night-owl"))
    feed.send(Message.deletion.withKey("u1"))
    assert(graph.node("user:u1").isEmpty)

  test("the client"):
    val address = socket()
    Child(Seq(sidecar, "run", "--push", "--listen", address))
    eventually(Try(Using.resource(Client(address))(_.status())).toOption)
    Using.resource(Client(address)): client =>
      client.waitForAll()
      Using.resource(client.tail()): events =>
        client.ingest(Delta.node("product:lamp", 1, Seq("Product")))
        val applied = events.collectFirst { case TailEvent.Applied(_, row) => row.id }
        assert(applied.contains("product:lamp"))

  test("security"):
    val token = Files.writeString(folder().resolve("token"), "sesame")
    val guarded = ServerSecurity(tokenFile = Some(token))
    Using.resource(Server.start(Graph(), address = "127.0.0.1:0", security = guarded)): server =>
      val client = Client(server.address, security = ClientSecurity(tokenFile = Some(token)))
      assert(Using.resource(client)(_.scan().isEmpty))

  /** A stand-in for a database, with a lock for its transactions. */
  class Database:
    val ids = mutable.Set.empty[String]
    private val saved = mutable.Map.empty[CheckpointKey, Checkpoint]
    def transaction[A](body: Database => A): A = synchronized(body(this))
    def checkpoints(): Seq[Checkpoint] = saved.values.toSeq
    def save(checkpoint: Checkpoint): Unit = saved(checkpoint.key) = checkpoint
    def upsertNodes(group: NodeGroup): Unit = ids.addAll(group.ids): Unit
    def upsertEdges(group: EdgeGroup): Unit = ids.addAll(group.ids): Unit

  class DatabaseStore(database: Database) extends Store, OwnCheckpoints:
    def apply(batch: Batch): Unit | Stale = database.transaction: tx =>
      val saved = tx.checkpoints()
      batch.check(saved)
      batch.nodeGroups.foreach(tx.upsertNodes)
      batch.edgeGroups.foreach(tx.upsertEdges)
      batch.checkpointsAfter(saved).foreach(tx.save)

    def checkpoints(): Seq[Checkpoint] = database.transaction(_.checkpoints())

  test("own checkpoints"):
    val database = Database()
    TestSink(DatabaseStore(database)).send(Delta.node("a", 1), Delta.node("b", 1))
    val restarted = TestSink(DatabaseStore(database))
    restarted.send(Delta.edge("e", 1, "T", "a", "b"))
    assertEquals(restarted.checkpoints.map(_.position), Seq(3L))
    val gap = TestSink.batch(Seq(Delta.node("c", 1)), Seq(PartitionRange(1, checkpoint(2))))
    intercept[Behind](DatabaseStore(database)(gap))
    assertEquals(database.ids.toSet, Set("a", "b", "e"))
