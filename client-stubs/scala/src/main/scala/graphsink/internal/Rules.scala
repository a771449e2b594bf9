package graphsink
package internal

/** What the contract asks of a delta. A broken rule is an IllegalArgumentException. */
private[graphsink] object Rules:
  private val Identifier = "[A-Za-z_][A-Za-z0-9_]*".r
  private val Reserved = Set("id", "_version", "_deleted")
  private val TwoToThe63 = -Long.MinValue.toDouble
  private val MostRecordBytes = 16 << 20

  def checkIdentity(row: Row): Unit =
    id("id", row.id)
    if row.version < 0 then refuse(s"version must be 0 or more, not ${row.version}")
    row match
      case edge: EdgeRow =>
        identifier("type", edge.edgeType)
        id("from", edge.from)
        id("to", edge.to): Unit
      case _: NodeRow => ()

  def checkSize(bytes: Int): Unit =
    if bytes > MostRecordBytes then refuse(s"the record has $bytes bytes, and 16 MiB is the most")

  def id(what: String, value: String): String =
    if text(what, value).isEmpty then refuse(s"$what must not be empty")
    value

  def identifier(what: String, value: String): String =
    if Identifier.matches(text(what, value)) then value
    else refuse(s"$what '$value' must match $Identifier")

  def properties(entries: Seq[(String, Literal)]): Seq[(String, Value)] =
    val names = entries.map((name, _) => text("a property's name", name))
    names.find(Reserved).foreach(name => refuse(s"the property name '$name' is reserved"))
    names.diff(names.distinct).foreach(name => refuse(s"property '$name' is given twice"))
    entries.map((name, literal) => name -> value(s"property '$name'", literal))

  private def value(what: String, literal: Literal): Value = literal match
    case items: Seq[?] => array(what, items)
    case Value.Array(items) => array(what, items)
    case other => scalar(what, other)

  private def array(what: String, items: Seq[Any]): Value =
    val values = items.map(scalar(s"an item of $what", _))
    if values.isEmpty then refuse(s"$what is an empty array")
    if values.exists(_.ordinal != values.head.ordinal) then
      refuse(s"$what is a mixed array (a whole float such as 2.0 is an integer)")
    Value.Array(values)

  private def scalar(what: String, literal: Any): Value = literal match
    case value: String => Value.Text(text(what, value))
    case value: Boolean => Value.Bool(value)
    case value: Int => Value.Integer(value.toLong)
    case value: Long => Value.Integer(value)
    case value: Double => number(what, value)
    case Value.Text(value) => scalar(what, value)
    case Value.Float(value) => number(what, value)
    case value: (Value.Bool | Value.Integer) => value
    case other => refuse(s"$what must be a string, boolean or number, not $other")

  private def number(what: String, value: Double): Value =
    if !value.isFinite then refuse(s"$what is $value, which JSON cannot hold")
    else if value != Math.rint(value) then Value.Float(value)
    else if value >= -TwoToThe63 && value < TwoToThe63 then Value.Integer(value.toLong)
    else refuse(s"$what is $value, a whole number that does not fit 64 bits")

  private def text(what: String, value: String): String =
    if value == null then refuse(s"$what is null")
    if !isUnicode(value) then refuse(s"$what has a lone surrogate, which UTF-8 cannot hold")
    value

  def isUnicode(text: String): Boolean =
    text.codePoints.noneMatch(Character.getType(_) == Character.SURROGATE)

  private def refuse(reason: String): Nothing = throw IllegalArgumentException(reason)
