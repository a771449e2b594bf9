package graphsink
package postgres

import scala.util.Random

class FloatsSuite extends munit.FunSuite:
  test("text, integers and plain floats are left alone"):
    val json = """{"1e5":"2e3 \" 4e1 \\", "a":[true,false], "n":-9223372036854775808, "f":1.50}"""
    assertEquals(Floats.keep(json), json)

  test("an exponent is written out, with a point"):
    val kept = Floats.keep("""{"a":[1E+2, -2.5e-3],"b":1e-99999}""")
    assertEquals(kept, """{"a":[100.0, -0.0025],"b":0.0}""")

  test("more digits than jsonb takes are rounded as a double would"):
    assertEquals(Floats.keep(s"""{"a":0.5${"0" * 20000}1}"""), """{"a":0.5}""")

  test("every float keeps its value"):
    val random = Random(1)
    val floats = Seq.fill(2000)(java.lang.Double.longBitsToDouble(random.nextLong()))
    for float <- floats.filter(_.isFinite) ++ Seq(Double.MinPositiveValue, Double.MaxValue) do
      val kept = Floats.keep(s"""{"x":$float}""")
      assert(!kept.contains('E'), kept)
      assertEquals(Properties.fromJson(kept)("x"), Value.Float(float))
