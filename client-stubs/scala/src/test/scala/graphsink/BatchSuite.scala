package graphsink

import graphsink.Value.*
import graphsink.testkit.TestSink

class BatchSuite extends munit.FunSuite:
  test("properties are typed and exact"):
    val json = """ { "big" : 9007199254740993, "least":-9223372036854775808, "f":-1.5, "e":1E-2,
      "s":"a\"\n😀", "b":false, "all":[ 1 , 2 ] } """
    val expected = Seq(
      "big" -> Integer(9007199254740993L),
      "least" -> Integer(Long.MinValue),
      "f" -> Float(-1.5),
      "e" -> Float(0.01),
      "s" -> Text("a\"\n😀"),
      "b" -> Bool(false),
      "all" -> Array(Seq(Integer(1), Integer(2)))
    )
    val properties = Properties.fromJson(json)
    assertEquals(properties.toSeq, expected)
    assertEquals(properties.long("f"), None)
    assertEquals(Properties("price" -> 2.0).double("price"), Some(2.0))

  test("a text may be as long as a record"):
    val text = "x" * (15 << 20)
    assert(Properties("text" -> text).text("text").contains(text))

  test("properties are not parsed until they are read"):
    assertEquals(NodeRow("n", 1, false, Nil, "not JSON").propertiesJson, "not JSON")

  test("the test kit merges and groups as the sidecar does"):
    val batch = TestSink.batch(
      Seq(
        Delta.edge("e", 1, "T", "a", "b"),
        Delta.node("a", 2, Seq("Y", "X", "Y"), Map("n" -> 2.0)),
        Delta.node("a", 2, Seq("Tie")),
        Delta.node("b", 1),
        Delta.nodeTombstone("b", 2),
        Delta.node("c", 1, Seq("X", "Y")),
        Delta.edgeTombstone("e", 1, "T", "a", "c")
      )
    )
    val rows = Seq(
      Node("a", 2, Seq("X", "Y"), Properties("n" -> 2)),
      Node("c", 1, Seq("X", "Y"), Properties.empty),
      NodeTombstone("b", 2),
      Edge("e", 1, "T", "a", "b", Properties.empty),
      EdgeTombstone("e", 1, "T", "a", "c")
    )
    assertEquals(batch.toSeq, rows)
    assertEquals(batch.nodeGroups.head.propertiesJson, Vector("""{"n":2}""", "{}"))
    assertEquals(batch.nodeGroups.map(_.firstRow), Seq(0, 2))
    assertEquals(batch.edgeGroups.map(_.firstRow), Seq(3, 4))
