package graphsink
package postgres

/** The table of checkpoints. */
private object Checkpoints:
  private val Key = "sink_name, sink_version, source_id, partition"

  def all(tx: Transaction): Vector[Checkpoint] =
    val rows = s"graphsink_checkpoints WHERE NOT (${DeletionWatch.IsWatch})"
    tx.query(s"SELECT $Key, position, source_name, mark FROM $rows"): row =>
      val key = CheckpointKey(row.getString(1), row.getInt(2), row.getString(3), row.getInt(4))
      Checkpoint(key, row.getLong(5), row.getString(6), row.getLong(7))

  /** Throws [[Behind]] if the batch leaves a gap. The caller has its turn at the nodes. */
  def advance(tx: Transaction, batch: Batch): Unit = if batch.ranges.nonEmpty then
    val saved = all(tx)
    batch.check(saved)
    val moved = batch.checkpointsAfter(saved).toArray
    tx.execute(
      s"""INSERT INTO graphsink_checkpoints ($Key, position, source_name, mark)
         |SELECT * FROM unnest(?, ?, ?, ?, ?, ?, ?)
         |ON CONFLICT ($Key) DO UPDATE SET (position, source_name, mark) =
         |  (excluded.position, excluded.source_name, excluded.mark)""".stripMargin,
      moved.map(_.key.sinkName),
      moved.map(_.key.sinkVersion),
      moved.map(_.key.sourceId),
      moved.map(_.key.partition),
      moved.map(_.position),
      moved.map(_.sourceName),
      moved.map(_.mark)
    ): Unit

  /** Returns whether there were any. */
  def clear(tx: Transaction): Boolean =
    all(tx).nonEmpty && tx.execute("DELETE FROM graphsink_checkpoints") > 0
