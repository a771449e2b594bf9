package graphsink

import graphsink.internal.{PropertiesJson, Rules}
import scala.collection.immutable.{AbstractMap, VectorMap}

/** A property's value. Integers are exact, and never equal to floats. */
enum Value:
  case Text(value: String)
  case Bool(value: Boolean)
  case Integer(value: Long)
  case Float(value: Double)

  /** Not empty, and its items are all of one of the other four kinds. */
  case Array(items: Seq[Value])

/** What may be given as a property's value. */
type Literal = Scalar | Seq[Scalar]
type Scalar = String | Boolean | Int | Long | Double | Value

/** An element's properties: a map over `json`, which is parsed when the map is first read. */
final class Properties private (val json: String) extends AbstractMap[String, Value]:
  // Not a lazy val, whose atomic updates would cost every row. A race only parses twice.
  @volatile private var cache: collection.Map[String, Value] = null

  private def parsed: collection.Map[String, Value] =
    if cache == null then cache = PropertiesJson.read(json)
    cache

  // Each of these is None if the property is absent or of another kind.
  def text(name: String): Option[String] = get(name).collect { case Value.Text(v) => v }
  def boolean(name: String): Option[Boolean] = get(name).collect { case Value.Bool(v) => v }
  def long(name: String): Option[Long] = get(name).collect { case Value.Integer(v) => v }
  def array(name: String): Option[Seq[Value]] = get(name).collect { case Value.Array(v) => v }

  /** Takes an integer too, since a price of 2.0 arrives as one. */
  def double(name: String): Option[Double] = get(name).collect:
    case Value.Float(v) => v
    case Value.Integer(v) => v.toDouble

  def get(name: String): Option[Value] = parsed.get(name)
  def iterator: Iterator[(String, Value)] = parsed.iterator
  override def size: Int = parsed.size
  def removed(name: String): Map[String, Value] = VectorMap.from(parsed).removed(name)
  def updated[V >: Value](name: String, value: V): Map[String, V] =
    VectorMap.from(parsed).updated(name, value)
  override def toString: String = json

object Properties:
  val empty: Properties = new Properties("{}")

  /** Throws IllegalArgumentException for what the contract refuses. Whole floats become integers.
    */
  def apply(entries: (String, Literal)*): Properties =
    new Properties(PropertiesJson.write(Rules.properties(entries)))

  /** Wraps text that came from a batch. It is not checked. */
  def fromJson(json: String): Properties = new Properties(json)
