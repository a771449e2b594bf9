package graphsink
package internal

/** A store, with the SDK standing in for the abilities that it lacks. */
private[graphsink] final class Host(store: Store):
  // Replaced under this object's lock, and read without it.
  @volatile private var kept = Map.empty[CheckpointKey, Checkpoint]

  /** Returns the stale rows' indexes. */
  def apply(batch: Batch): Seq[Int] = store match
    case _: OwnCheckpoints => staleRows(batch)
    case _ =>
      batch.check(kept.values)
      val stale = staleRows(batch)
      synchronized:
        kept ++= batch.checkpointsAfter(kept.values).map(checkpoint => checkpoint.key -> checkpoint)
      stale

  def checkpoints(): Seq[Checkpoint] = store match
    case own: OwnCheckpoints => own.checkpoints().toVector
    case _ => kept.values.toVector

  /** Never throws: a store that cannot report is not serving. */
  def report(): (Status, Seq[Checkpoint]) =
    try
      val status = store match
        case reporting: ReportsStatus => reporting.status()
        case _ => Status()
      (status, if status.serving then checkpoints() else Nil)
    catch case error: Throwable => (Status(serving = false, Failures.describe(error)), Nil)

  private def staleRows(batch: Batch): Seq[Int] = store(batch) match
    case Stale(rows) => rows
    case _ => Nil
