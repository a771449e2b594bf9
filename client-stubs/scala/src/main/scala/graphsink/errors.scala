package graphsink

/** The store can never hold one of the batch's rows, or the consumer can never handle the record.
  * The sidecar finds the record, blames it and holds its partition.
  */
final class Rejected(reason: String, cause: Throwable = null)
    extends RuntimeException(reason, cause)

/** A deadlock or a conflict with another writer. The sidecar retries at once. */
final class Conflict(reason: String = "conflict", cause: Throwable = null)
    extends RuntimeException(reason, cause)

/** The store's database is away. Only `reason` is reported, and no stack trace is logged. The
  * sidecar takes it as an outage if the store is then not serving.
  */
final class Unavailable(reason: String, cause: Throwable = null)
    extends RuntimeException(reason, cause)

/** The store lacks what comes before the batch. [[Batch.check]] throws it; let it pass, and the
  * sidecar reads again from the store's checkpoints.
  */
final class Behind(reason: String) extends RuntimeException(reason)
