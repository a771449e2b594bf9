package graphsink

import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.Files
import scala.util.Using

class DeltaSuite extends Fixtures:
  private val odd = "\"\\\n\t é😀" + 0.toChar
  private val deltas = Seq(
    Delta.node(odd, Long.MaxValue, Seq("B", "_a"), Map(odd -> odd, "" -> Seq(true, false))),
    Delta.node("n", 0, properties = Map("least" -> -9.223372036854775808e18, "zero" -> -0.0)),
    Delta.node("m", 0, properties = Map("tiny" -> Double.MinPositiveValue, "w" -> Seq(1.0, 1e18))),
    Delta.edge("e", 1, "T", "n", odd, Map("f" -> Seq(0.1, 4503599627370495.5), "n" -> (1L << 62))),
    Delta.nodeTombstone("gone", 2),
    Delta.edgeTombstone("gone", 2, "T", "n", "m")
  )
  private val lines = deltas.map(_.value + "\n").mkString

  test("a record has its key and headers"):
    assertEquals(deltas.drop(4).map(_.key), Seq("node:gone", "edge:gone"))
    val headers = Seq(
      "ce-specversion" -> "1.0",
      "ce-id" -> "node:n@4",
      "ce-type" -> "ankka.graph-delta.v1",
      "ce-subject" -> "n",
      "content-type" -> "application/json"
    )
    assertEquals(Delta.node("n", 4).headers, headers)
    assertEquals(Delta.node("n", 4, subject = Some("c1")).headers.toMap.apply("ce-subject"), "c1")

  test("the sidecar accepts what is built"):
    val validate = Child(Seq(sidecar, "validate", "-"))
    Using.resource(validate.process.getOutputStream)(_.write(lines.getBytes(UTF_8)))
    mentions(validate.exits(), deltas.size.toString)

  test("the sidecar delivers the rows that the test kit does"):
    val file = Files.writeString(folder().resolve("deltas.jsonl"), lines)
    @volatile var rows = Set.empty[Row]
    val store = start(batch => rows ++= batch).address
    val options = Seq("--file", file.toString, "--store", store, "--listen", socket())
    Child(Seq(sidecar, "run", "--once") ++ options).exits()
    assertEquals(rows, testkit.TestSink.batch(deltas).toSet)

  test("what the sidecar would refuse is refused, with the cause"):
    def refused(cause: String)(delta: => Delta)(using munit.Location) =
      mentions(intercept[IllegalArgumentException](delta).getMessage, cause)
    def having(value: Literal, name: String = "p") = Delta.node("n", 1, Nil, Map(name -> value))
    val lone = 0xd800.toChar.toString
    refused("'p' is NaN")(having(Double.NaN))
    refused("Infinity")(having(Value.Float(Double.NegativeInfinity)))
    refused("64 bits")(having(9.223372036854775808e18))
    refused("mixed")(having(Seq(1.5, 2.0)))
    refused("mixed")(having(Seq("a", true)))
    refused("empty array")(having(Nil))
    refused("must be a string")(having(Seq(Value.Array(Seq(Value.Integer(1))))))
    refused("not null")(having(null))
    refused("surrogate")(having(lone))
    refused("surrogate")(having(1, lone))
    refused("surrogate")(Delta.nodeTombstone(lone, 1))
    for name <- Seq("id", "_version", "_deleted") do refused("reserved")(having(1, name))
    refused("16 MiB")(having("x" * (16 << 20)))
    refused("id must not be empty")(Delta.node("", 1))
    refused("version")(Delta.node("n", -1))
    refused("label '1a'")(Delta.node("n", 1, Seq("1a")))
    refused("type 'a b'")(Delta.edge("e", 1, "a b", "a", "b"))
    refused("to must not be empty")(Delta.edgeTombstone("e", 1, "T", "a", ""))
