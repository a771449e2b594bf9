package graphsink

/** What a store declares to the sidecar.
  *
  * @param name
  *   shown in `graphsink status`
  * @param shared
  *   the data is in a database that several sidecars write to, so they split the partitions between
  *   them; needs [[OwnCheckpoints]]
  * @param maxConcurrentCalls
  *   how many threads run `apply`; above 1, the store must be thread-safe
  * @param batchRows
  *   the most rows in a batch; no limit by default
  * @param batchBytes
  *   the most bytes in a batch; 1 MiB by default, and the sidecar sends 16 MiB at most
  */
final case class Options(
    name: String = "scala",
    shared: Boolean = false,
    maxConcurrentCalls: Int = 1,
    batchRows: Option[Int] = None,
    batchBytes: Option[Int] = None
):
  require(maxConcurrentCalls > 0, "maxConcurrentCalls must be 1 or more")
  require(batchRows.forall(_ > 0), "batchRows must be 1 or more")
  require(batchBytes.forall(_ > 0), "batchBytes must be 1 or more")
