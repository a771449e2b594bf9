package graphsink.postgres

import scala.concurrent.duration.*

/** How the writers of one schema, in any process, take turns. Each lock lasts a transaction. */
private object Locks:
  /** Less than the server's deadlock_timeout, so that a store gives way before a user's TRUNCATE or
    * DELETE is taken for a deadlock and cancelled.
    */
  val Patience: FiniteDuration = 500.millis

  /** A writer whose client has been silent in one statement for this long is taken for frozen. */
  val FrozenAfter: FiniteDuration = 10.seconds

  // The first halves of advisory locks' keys. The second stands for the schema.
  private val Writer = 0x67730001
  private val Nodes = 0x67730002
  private val Repair = 0x67730003

  def beginWriting(tx: Transaction): Unit = tx.execute(
    s"""SELECT pg_advisory_xact_lock_shared($Writer, ${key(tx)});
       |LOCK TABLE nodes, edges IN ROW EXCLUSIVE MODE""".stripMargin
  ): Unit

  /** Any two batches may need the same placeholder, so they write their nodes one at a time. */
  def awaitTurnAtNodes(tx: Transaction): Unit = tx.execute(
    s"""SET LOCAL lock_timeout = ${FrozenAfter.toMillis};
       |SELECT pg_advisory_xact_lock($Nodes, ${key(tx)});
       |SET LOCAL lock_timeout = ${Patience.toMillis}""".stripMargin
  ): Unit

  def beginRepair(tx: Transaction): Unit = tx.execute(
    s"""SELECT pg_advisory_xact_lock_shared($Writer, ${key(tx)});
       |SELECT pg_advisory_xact_lock($Repair, ${key(tx)})""".stripMargin
  ): Unit

  /** Waits for every batch and deletion that is under way, and keeps new ones out. */
  def excludeWriters(tx: Transaction): Unit =
    tx.execute("LOCK TABLE nodes, edges IN SHARE ROW EXCLUSIVE MODE"): Unit

  /** Ends the sessions of frozen stores, and returns whether there were any. No timeout of the
    * server's ends a COPY that waits for its client.
    */
  def evictFrozenWriters(tx: Transaction): Boolean =
    val evicted = tx.query(
      s"""SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
         |WHERE locktype = 'advisory' AND classid = $Writer AND objid = ${key(tx)}
         |  AND datname = current_database() AND wait_event_type = 'Client'
         |  AND state_change < now() - interval '${FrozenAfter.toSeconds} seconds'""".stripMargin
    )(_.getBoolean(1)).contains(true)
    if evicted then log("ended the transaction of a store that had stopped in it")
    evicted

  private def key(tx: Transaction): Int = tx.schema.hashCode & Int.MaxValue
