package graphsink

/** Takes batches of graph deltas. A lambda will do: `serve(batch => batch.foreach(println))`.
  *
  * Mix in [[OwnCheckpoints]], [[ReportsStatus]] or [[Reader]] for more.
  */
trait Store:
  /** Applies a batch, which counts as stored once this returns. Any row may arrive again.
    *
    * Calls never overlap unless [[Options.maxConcurrentCalls]] allows it. Throw [[Rejected]] or
    * [[Conflict]] where they fit; the sidecar retries after any other exception too.
    */
  def apply(batch: Batch): Unit | Stale

/** The rows that changed nothing, by their index in the batch. Used only for counts. */
final case class Stale(rows: Seq[Int])

/** A store that keeps its checkpoints with its data, and so resumes after a restart.
  *
  * In the transaction that writes the rows, `apply` must call [[Batch.check]] and save
  * [[Batch.checkpoints]]. Without this trait the SDK keeps them in memory.
  */
trait OwnCheckpoints extends Store:
  /** Every committed checkpoint. Called about once a second, also while `apply` runs, so give it
    * a connection of its own. If it throws, the store is not serving.
    */
  def checkpoints(): Iterable[Checkpoint]

/** A store that says how it is doing. */
trait ReportsStatus extends Store:
  /** Called about once a second, also while `apply` runs. If it throws, the store is not serving,
    * and the exception's text is the detail.
    */
  def status(): Status

/** @param serving
  *   false makes the sidecar wait, and not count failures against any record
  * @param detail
  *   for people; it is logged, so keep secrets out
  * @param nodeCount
  *   like `edgeCount`, with placeholders and deleted elements; leave it out if counting is slow
  */
final case class Status(
    serving: Boolean = true,
    detail: String = "",
    nodeCount: Option[Long] = None,
    edgeCount: Option[Long] = None
)
