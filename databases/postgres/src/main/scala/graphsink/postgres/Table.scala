package graphsink.postgres

import java.sql.SQLException

/** Writes nodes or edges. It reads their versions, and then copies in the new rows and updates the
  * newer ones, which costs the server far less than upserts and writes nothing for a stale row.
  *
  * @param keyFields
  *   the key's columns as a delta calls them
  * @param mostKeyBytes
  *   what a btree takes without compression, less the headers
  */
private enum Table(
    val element: String,
    keyColumns: Seq[String],
    val keyFields: Seq[String],
    val mostKeyBytes: Int,
    hasLabels: Boolean
):
  case Nodes extends Table("node", Seq("id"), Seq("id"), 2692, hasLabels = true)
  case Edges extends Table(
        "edge",
        Seq("from_id", "type", "to_id", "id"),
        Seq("from", "type", "to", "id"),
        2668,
        hasLabels = false
      )

  private val name = s"${element}s"
  private val key = keyColumns.mkString(", ")
  private val values = Seq("version", "deleted", "properties") ++ Option.when(hasLabels)("labels")
  private val columns = (keyColumns ++ values).mkString(", ")
  private val sameKey = s"($key) = (${keyColumns.map("sent." + _).mkString(", ")})"

  /** Returns the stale rows' indexes. If another writer gets between the read and the writes, the
    * primary key or the count of updates shows it, and this throws.
    */
  def write(tx: Transaction, changes: Array[Change]): Array[Int] =
    val absent, newer = Array.newBuilder[Change]
    val stale = Array.newBuilder[Int]
    val versions = storedVersions(tx, changes)
    for i <- changes.indices do
      val change = changes(i)
      if versions(i) == null then absent += change
      else if versions(i) < change.version then newer += change
      else if !change.isPlaceholder then stale += change.row
    Witnesses.require(tx)
    insert(tx, absent.result())
    update(tx, newer.result())
    stale.result()

  // Subqueries, here and in the update, leave the planner no join that it could get wrong.
  private def storedVersions(tx: Transaction, changes: Array[Change]): Array[java.lang.Long] =
    tx.query(
      s"""SELECT ARRAY(
         |  SELECT (SELECT version FROM $name WHERE $sameKey)
         |  FROM ${unnest(keyColumns)} WITH ORDINALITY sent ($key) ORDER BY ordinality
         |)""".stripMargin,
      keys(changes)*
    )(_.getArray(1).getArray.asInstanceOf[Array[java.lang.Long]]).head

  private def insert(tx: Transaction, changes: Array[Change]): Unit = if changes.nonEmpty then
    val copy = BinaryCopy(tx, s"$name ($columns)")
    val width = keyColumns.size + values.size
    for change <- changes do
      copy.beginRow(width)
      change.key.foreach(copy.text)
      copy.bigint(change.version)
      copy.boolean(change.deleted)
      copy.jsonb(change.properties)
      if hasLabels then copy.texts(change.labels)
    copy.end()

  private def update(tx: Transaction, changes: Array[Change]): Unit = if changes.nonEmpty then
    val setLabels = if hasLabels then ", labels = string_to_array(sent.labels, ',')" else ""
    val arrays = keys(changes) ++
      Seq(changes.map(_.version), changes.map(_.deleted), changes.map(_.properties)) ++
      Option.when(hasLabels)(changes.map(_.labels.mkString(",")))
    val updated = tx.execute(
      s"""UPDATE $name stored SET version = sent.version, deleted = sent.deleted,
         |  properties = sent.properties::jsonb $setLabels
         |FROM ${unnest(keyColumns ++ values)} sent ($columns),
         |  LATERAL (SELECT ctid FROM $name WHERE $sameKey OFFSET 0) found
         |WHERE stored.ctid = found.ctid AND stored.version < sent.version""".stripMargin,
      arrays*
    )
    if updated != changes.length then
      throw SQLException(s"another writer changed the same $name", SqlState.LostRace)

  private def unnest(columns: Seq[String]): String =
    columns.map(_ => "?").mkString("unnest(", ",", ")")

  private def keys(changes: Array[Change]): Seq[AnyRef] =
    keyColumns.indices.map(column => changes.map(_.key(column)))
