package graphsink.postgres

import scala.concurrent.duration.*

/** Notices the later transactions of a deletion that has taken a witness. They may miss the next
  * witness, and take rows that the refill has passed as stale.
  *
  * A store never deletes an element, so the server's count of deleted rows shows them. The watch is
  * a row among the checkpoints, which needs no right to alter a table. Its position is that count,
  * and its mark is when it ends, in seconds since 1970.
  */
private object DeletionWatch:
  /** The longest gap between two transactions of one deletion that is sure to be noticed. */
  private val Time = 10.minutes
  private val Key = "'', 0, 'graphsink deletion watch', -1"
  private val Now = "extract(epoch FROM now())::bigint"
  private val Deleted =
    """(SELECT coalesce(sum(n_tup_del), 0)::bigint FROM pg_stat_user_tables
      |  WHERE relid IN ('nodes'::regclass, 'edges'::regclass))""".stripMargin

  /** The condition for its row. */
  val IsWatch = s"(sink_name, sink_version, source_id, partition) = ($Key)"

  /** Begins it anew if any element is left to delete. The caller has excluded other writers. */
  def begin(tx: Transaction): Unit =
    end(tx)
    tx.execute(
      s"""INSERT INTO graphsink_checkpoints
         |  (sink_name, sink_version, source_id, partition, position, source_name, mark)
         |SELECT $Key, $Deleted, '', $Now + ${Time.toSeconds}
         |WHERE EXISTS (SELECT FROM nodes) OR EXISTS (SELECT FROM edges)""".stripMargin
    ): Unit

  /** Whether rows were deleted since it began. If not, it ends once its time is up. */
  def seesLoss(tx: Transaction): Boolean =
    val sql = s"SELECT position <> $Deleted, mark < $Now FROM graphsink_checkpoints WHERE $IsWatch"
    tx.query(sql)(row => (row.getBoolean(1), row.getBoolean(2))).exists: (lost, over) =>
      if over && !lost then
        // Another store may have begun it anew.
        tx.execute(s"DELETE FROM graphsink_checkpoints WHERE $IsWatch AND mark < $Now"): Unit
      lost

  /** Otherwise a transaction sees the counts as they were when it first looked. */
  def refresh(tx: Transaction): Unit = tx.execute("SELECT pg_stat_clear_snapshot()"): Unit

  private def end(tx: Transaction): Unit =
    tx.execute(s"DELETE FROM graphsink_checkpoints WHERE $IsWatch"): Unit
