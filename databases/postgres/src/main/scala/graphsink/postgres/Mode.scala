package graphsink.postgres

import scala.concurrent.duration.*

/** A kind of transaction.
  *
  * @param timeLimit
  *   after which the client hangs up
  */
private final class Mode(
    characteristics: String,
    settings: Seq[String],
    val timeLimit: Option[FiniteDuration],
    val commits: Boolean = true
):
  /** Takes the schema's name. Nothing outlasts the transaction, so it suits a pooler too. */
  val opening: String =
    val setSchema = "SELECT set_config('search_path', quote_ident(?), true)"
    val local = ("jit = off" +: settings).map("SET LOCAL " + _)
    (s"SET TRANSACTION $characteristics" +: local :+ setSchema).mkString(";")

private object Mode:
  // Statistics lag far behind a load, and a plan that was made for an empty table is quadratic.
  private val ByKey = Seq("enable_seqscan = off", "enable_bitmapscan = off", "enable_memoize = off")

  private val Locking = ByKey ++ Seq(
    s"lock_timeout = ${Locks.Patience.toMillis}",
    s"idle_in_transaction_session_timeout = ${(Locks.FrozenAfter * 2).toMillis}"
  )

  // Each statement must see what the writer before it committed.
  private val Latest = "ISOLATION LEVEL READ COMMITTED"
  private val Snapshot = "ISOLATION LEVEL REPEATABLE READ, READ ONLY"

  // The sidecar waits 30 seconds for a batch, and 5 for a report.
  val Write = Mode(Latest, Locking, Some(30.seconds))
  val Rehearse = Mode(Latest, Locking, Some(30.seconds), commits = false)
  val Report = Mode(Latest, Locking, Some(4.seconds))
  val LookUp = Mode(Snapshot, ByKey, Some(60.seconds))

  // It goes at its caller's pace.
  val Scan = Mode(Snapshot, Seq("idle_in_transaction_session_timeout = 0"), None)
