package graphsink.postgres

import java.sql.SQLException

/** Notices that a table was emptied while the checkpoints stayed.
  *
  * The state names the first node and the first edge. A store never removes an element, so if one
  * of them is gone, someone else removed it. Rows that arrive later cannot hide that, as they would
  * from a look at whether the table is empty.
  */
private object Witnesses:
  private val Format = 1

  /** Call it between reading rows and inserting those that were absent, or a deleted witness could
    * come back unseen.
    */
  def require(tx: Transaction): Unit =
    if !present(tx) then throw SQLException("elements are gone", SqlState.Missing)

  /** Names those that are not named yet. The caller has its turn at the nodes. */
  def appoint(tx: Transaction): Unit = tx.execute(
    """UPDATE graphsink_state SET
      |  witness_node = coalesce(witness_node, (SELECT id FROM nodes LIMIT 1)),
      |  witness_edge =
      |    coalesce(witness_edge, (SELECT ARRAY[from_id, type, to_id, id] FROM edges LIMIT 1))
      |WHERE witness_node IS NULL AND EXISTS (SELECT FROM nodes)
      |  OR witness_edge IS NULL AND EXISTS (SELECT FROM edges)""".stripMargin
  ): Unit

  /** Deletes every checkpoint if elements are gone, so that the sidecars read from the start. */
  def voidCheckpointsIfGone(tx: Transaction): Unit = if anyGone(tx) then
    Locks.beginRepair(tx)
    Locks.excludeWriters(tx)
    DeletionWatch.refresh(tx)
    // Another store may have been first.
    if anyGone(tx) then
      if Checkpoints.clear(tx) then log("elements were deleted, so every source is read again")
      tx.execute("UPDATE graphsink_state SET witness_node = NULL, witness_edge = NULL")
      tx.execute(s"INSERT INTO graphsink_state VALUES ($Format) ON CONFLICT DO NOTHING")
      appoint(tx)
      DeletionWatch.begin(tx)

  private def anyGone(tx: Transaction): Boolean = !present(tx) || DeletionWatch.seesLoss(tx)

  private def present(tx: Transaction): Boolean =
    val states = tx.query(
      """SELECT format,
        |  (witness_node IS NULL OR (SELECT true FROM nodes WHERE id = witness_node))
        |  AND (w IS NULL OR
        |    (SELECT true FROM edges WHERE (from_id, type, to_id, id) = (w[1], w[2], w[3], w[4])))
        |FROM (SELECT *, witness_edge AS w FROM graphsink_state) state""".stripMargin
    )(row => (row.getInt(1), row.getBoolean(2)))
    for (format, _) <- states if format != Format do
      val reason = s"the tables are in format $format, and this store knows only format $Format"
      throw SQLException(reason, SqlState.Unusable)
    states.exists((_, present) => present)
