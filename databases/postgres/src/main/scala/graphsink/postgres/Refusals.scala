package graphsink
package postgres

import java.nio.charset.StandardCharsets.UTF_8
import java.sql.SQLException

/** Names the element and the field of a row that PostgreSQL can never hold. */
private object Refusals:
  // The sidecar halves a refused batch, so only the last and smallest needs a name.
  private val MostFieldsTried = 2000

  /** Throws [[Rejected]] for what can be told without the server. */
  def check(table: Table, key: Array[String], json: String): Unit =
    def refuseNul(fields: Seq[(String, String)]): Unit =
      for (field, text) <- fields if hasNul(text) do
        throw rejected(table, key, s"$field contains NUL (U+0000), which PostgreSQL cannot hold")
    var characters = 0
    for part <- key do
      characters += part.length
      if hasNul(part) then refuseNul(table.keyFields.zip(key))
    if json.contains("\\u0000") then refuseNul(propertyTexts(json))
    // A character takes three bytes at most.
    if characters * 3 > table.mostKeyBytes then checkLength(table, key)

  def hasNul(text: String): Boolean = text.indexOf(0) >= 0

  /** Asks the server which field it refused, as it does a character that its encoding lacks. If it
    * takes them all, the fault is elsewhere, say in a trigger.
    */
  def find(tx: Transaction, changes: Changes): Unit =
    val rows = changes.edges.iterator.map(Table.Edges -> _) ++
      changes.nodes.iterator.map(Table.Nodes -> _)
    val fields = rows.flatMap: (table, change) =>
      val texts = table.keyFields.zip(change.key) ++ propertyTexts(change.properties)
      val tries = texts.map((field, text) => (field, "SELECT ?::text IS NULL", text)) :+
        ("properties", "SELECT ?::jsonb IS NULL", change.properties)
      tries.map((table, change, _))
    for (table, change, (field, sql, text)) <- fields.take(MostFieldsTried) do
      try tx.execute(sql, text)
      catch
        case error: SQLException if SqlState.meaning(error) == Meaning.BadValue =>
          val reason = s"PostgreSQL cannot hold $field: ${SqlState.describe(error)}"
          throw rejected(table, change.key, reason)

  private def checkLength(table: Table, key: Array[String]): Unit =
    val sizes = table.keyFields.zip(key.map(_.getBytes(UTF_8).length))
    if sizes.map(_._2).sum > table.mostKeyBytes then
      val shown = sizes.map((field, bytes) => s"$field has $bytes bytes").mkString(", ")
      val limit = s"a key in a PostgreSQL index has ${table.mostKeyBytes} bytes at most"
      throw rejected(table, key, s"too long: $shown, and $limit")

  private def propertyTexts(json: String): Seq[(String, String)] =
    def texts(value: Value): Seq[String] = value match
      case Value.Text(text) => Seq(text)
      case Value.Array(items) => items.flatMap(texts)
      case _ => Nil
    Properties.fromJson(json).toSeq.flatMap: (name, value) =>
      (name +: texts(value)).map(s"property ${quoted(name)}" -> _)

  private def rejected(table: Table, key: Array[String], reason: String): Rejected =
    Rejected(s"${table.element} ${quoted(key.last)}: $reason")

  private def quoted(text: String): String =
    val start = text.take(80).flatMap(c => if c.isControl then f"\\u${c.toInt}%04x" else c.toString)
    if text.length > 80 then s"'$start...'" else s"'$start'"
