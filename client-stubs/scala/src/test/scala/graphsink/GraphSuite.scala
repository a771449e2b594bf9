package graphsink

import graphsink.Delta.{edge, edgeTombstone, node, nodeTombstone}
import graphsink.memory.Texts
import graphsink.testkit.TestSink
import scala.collection.mutable
import scala.concurrent.ExecutionContext.Implicits.global
import scala.concurrent.Future
import scala.util.Random

class GraphSuite extends munit.FunSuite:
  private def graphOf(deltas: Delta*): Graph =
    val graph = Graph()
    val sink = TestSink(graph)
    deltas.foreach(sink.send(_))
    graph

  test("random histories end as a plain map does, with the same rows stale"):
    val random = Random(1)
    def id() = s"é${random.nextInt(700)}"
    def delta() =
      val version = random.nextInt(9).toLong << 31
      val properties = Map("text" -> "x" * random.nextInt(200))
      val (kind, to) = (s"T${random.nextInt(2)}", s"é${random.nextInt(2)}")
      random.nextInt(6) match
        case 0 => nodeTombstone(id(), version)
        case 1 => edgeTombstone("e", version, kind, id(), to)
        case 2 | 3 => node(id(), version, Seq(kind), properties)
        case _ => edge("e", version, kind, id(), to, properties)
    def identity(row: Row): Any = row match
      case edge: EdgeRow => edge.key
      case node => node.id

    val graph = Graph()
    val sink = TestSink(graph)
    val expected = mutable.Map.empty[Any, Row]
    for _ <- 1 to 100 do
      val deltas = Seq.fill(100)(delta())
      val rows = TestSink.batch(deltas).toSeq
      val stale = rows.filter(row => expected.get(identity(row)).exists(_.version >= row.version))
      assertEquals(sink.send(deltas*), stale)
      for row <- rows.diff(stale) do expected(identity(row)) = row
      for case edge: EdgeRow <- rows; end <- Seq(edge.from, edge.to) do
        expected.getOrElseUpdate(end, Node(end, -1, Nil, Properties.empty))
    val found = mutable.Buffer.empty[Row]
    graph.scan(ScanQuery(includeDeleted = true))(found.append(_): Unit)
    assertEquals(found.toSet, expected.values.toSet)
    assertEquals(found.size, expected.size)
    assertEquals((sink.status.nodeCount ++ sink.status.edgeCount).sum, expected.size.toLong)

  test("a deleted node hides its edges unless they are asked for"):
    val graph = graphOf(edge("e", 1, "T", "a", "b"), nodeTombstone("b", 0))
    val key = EdgeKey("e", "T", "a", "b")
    assertEquals(graph.node("a").map(_.isPlaceholder), Some(true))
    assertEquals((graph.node("b"), graph.edge(key), graph.edges().size), (None, None, 0))
    assertEquals(graph.neighbors(NeighborsQuery("b")), None)
    assertEquals(graph.neighbors(NeighborsQuery("a")), Some(Neighborhood(Nil, Nil, false)))
    assertEquals(graph.node("b", includeDeleted = true), Some(NodeTombstone("b", 0)))
    assertEquals(graph.edge(key, includeDeleted = true).map(_.key), Some(key))

  test("elements are found by label, type and bare edge id"):
    val graph = graphOf(
      node("a", 1, Seq("X", "Y")),
      node("?", 1, Seq("Z")),
      edge("e", 1, "T", "a", "?"),
      edge("e", 1, "U", "a", "?")
    )
    assertEquals(graph.nodes("Y").map(_.id).toList, List("a"))
    assertEquals(graph.edges("U").map(_.edgeType).toList, List("U"))
    assertEquals(graph.get(GetQuery(edgeIds = Seq("e"))).edges.map(_.edgeType), Seq("T", "U"))
    assertEquals(graph.node(0xd800.toChar.toString), None)

  test("edges that share an id and a type are told apart by their ends"):
    val graph = graphOf(edge("e", 5, "T", "a", "b"), edge("e", 1, "T", "a", "c"))
    val found = graph.get(GetQuery(edgeIds = Seq("e", "e", "absent"))).edges
    assertEquals(found.map(row => s"${row.id} ${row.to} ${row.version}"), Seq("e b 5", "e c 1"))
    assertEquals(graph.edge(EdgeKey("e", "T", "a", "c")).map(_.version), Some(1L))
    assertEquals(graph.edge(EdgeKey("e", "T", "c", "a")), None)

  test("a walk keeps to its direction, types, depth and limit"):
    val graph = graphOf(
      edge("ab", 1, "T", "a", "b"),
      edge("bc", 1, "U", "b", "c"),
      edge("cc", 1, "T", "c", "c")
    )
    def walk(query: NeighborsQuery) =
      val found = graph.neighbors(query).get
      (found.nodes.map(_.id).mkString, found.edges.size, found.truncated)
    assertEquals(walk(NeighborsQuery("a", depth = Int.MaxValue)), ("bc", 3, false))
    assertEquals(walk(NeighborsQuery("b", Direction.In)), ("a", 1, false))
    assertEquals(walk(NeighborsQuery("b", Direction.Out)), ("c", 1, false))
    assertEquals(walk(NeighborsQuery("a", types = Set("T"), depth = 9)), ("b", 1, false))
    assertEquals(walk(NeighborsQuery("a", depth = 9, limit = 2)), ("bc", 2, true))
    assertEquals(walk(NeighborsQuery("a", depth = 9, limit = 3)), ("bc", 3, false))

  test("queries see whole elements while a hub grows"):
    val graph = graphOf(node("hub", 0, properties = Map("v" -> 0)))
    val writer = Future:
      val sink = TestSink(graph)
      for v <- 1 to 100 do
        val edges = (1 to 500).map(i => edge(s"$v:$i", 1, "T", "hub", "other"))
        sink.send((edges :+ node("hub", v, properties = Map("v" -> v)))*)
    while !writer.isCompleted do
      val hub = graph.node("hub").get
      assertEquals(hub.properties.long("v"), Some(hub.version))
    writer.map: _ =>
      val found = graph.neighbors(NeighborsQuery("hub", limit = Int.MaxValue))
      assertEquals(found.map(_.edges.size), Some(50000))

  test("the room of rewritten text is reclaimed"):
    val texts = Texts()
    texts(5000) = "kept".getBytes
    for i <- 1 to 20000 do texts(i % 7) = ("x" * (i % 3 * 1000)).getBytes
    assert(texts.heldBytes < (1 << 20), texts.heldBytes)
    assertEquals((texts(5000), texts(20000 % 7)), ("kept", "x" * 2000))
