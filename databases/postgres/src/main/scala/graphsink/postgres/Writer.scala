package graphsink
package postgres

import java.sql.SQLException
import scala.annotation.tailrec
import scala.collection.immutable.ArraySeq
import scala.concurrent.duration.*
import scala.util.{Failure, Success, Try}

/** The transactions that change the database, and their retries. */
private final class Writer(database: Database):
  private val RetryFor = 10.seconds

  /** Creates what is missing, and returns the checkpoints that the elements bear out. */
  def recover(): Seq[Checkpoint] = evictingIfLocked(Mode.Report): tx =>
    Schema.prepare(tx)
    Witnesses.voidCheckpointsIfGone(tx)
    Checkpoints.all(tx)

  def write(changes: Changes, mode: Mode): Stale =
    val deadline = RetryFor.fromNow
    @tailrec def attempt(afterWipe: Boolean): Stale =
      val outcome = Try:
        if afterWipe then recover(): Unit
        evictingIfLocked(mode)(writeOnce(_, changes))
      outcome match
        case Success(stale) => stale
        case Failure(error: SQLException) if deadline.hasTimeLeft() =>
          SqlState.meaning(error) match
            case Meaning.Race | Meaning.Locked => attempt(afterWipe)
            case Meaning.Wiped if !afterWipe => attempt(afterWipe = true)
            case _ => throw error
        case Failure(error) => throw error
    attempt(afterWipe = false)

  // Edges come first and take no turn: those of different partitions seldom meet, so one batch
  // writes its edges while another writes its nodes.
  private def writeOnce(tx: Transaction, changes: Changes): Stale =
    Locks.beginWriting(tx)
    val staleEdges =
      if changes.edges.isEmpty then Array.emptyIntArray else Table.Edges.write(tx, changes.edges)
    Locks.awaitTurnAtNodes(tx)
    val staleNodes = Table.Nodes.write(tx, changes.nodes)
    Witnesses.appoint(tx)
    Checkpoints.advance(tx, changes.batch)
    Stale(ArraySeq.unsafeWrapArray(staleNodes ++ staleEdges))

  private def evictingIfLocked[A](mode: Mode)(body: Transaction => A): A =
    try database.transaction(mode)(body)
    catch
      case error: SQLException if SqlState.meaning(error) == Meaning.Locked =>
        // If the other store's user is beyond this one's rights, the lock is still the news.
        val evicted = Try(database.transaction(Mode.Report)(Locks.evictFrozenWriters))
        val state = if evicted.getOrElse(false) then SqlState.LostRace else error.getSQLState
        throw SQLException("another session holds a lock on the graph's tables", state)
