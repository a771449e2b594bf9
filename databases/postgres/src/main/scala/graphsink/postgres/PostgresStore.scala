package graphsink
package postgres

import java.sql.SQLException
import java.util.concurrent.atomic.AtomicReference

/** Gives the database's answers and failures the meanings that they have for the sidecar. */
private final class PostgresStore(database: Database) extends OwnCheckpoints, Reader:
  private val writer = Writer(database)
  private val outage = Outage()
  private val heap = Heap.ofThisProcess
  private val loggedProblem = AtomicReference(Option.empty[String])

  def apply(batch: Batch): Stale =
    heap.collectIfGrown()
    val changes = Changes(batch)
    try writer.write(changes, Mode.Write)
    catch
      case error: SQLException =>
        val reason = describe(error)
        if isOutage(error) then outage.begin(reason)(rehearse(changes))
        SqlState.meaning(error) match
          case Meaning.Race | Meaning.Wiped => throw Conflict(reason)
          case Meaning.BadValue =>
            reading(Mode.LookUp)(Refusals.find(_, changes))
            throw Unavailable(reason)
          case _ => throw Unavailable(reason)

  def checkpoints(): Seq[Checkpoint] =
    val report =
      try Right(writer.recover()).flatMap(outage.reason.toLeft)
      catch case error: SQLException => Left(describe(error))
    val problem = report.left.toOption
    if loggedProblem.getAndSet(problem) != problem then log(problem.getOrElse("serving again"))
    report.fold(reason => throw Unavailable(reason), identity)

  def get(query: GetQuery): Elements =
    reading(if query.edgeIds.isEmpty then Mode.LookUp else Mode.Scan)(Queries.get(_, query))

  def neighbors(query: NeighborsQuery): Option[Neighborhood] =
    reading(Mode.LookUp)(Queries.neighbors(_, query))

  def scan(query: ScanQuery)(emit: Row => Unit): Unit =
    reading(Mode.Scan)(Queries.scan(_, query, emit))

  private def reading[A](mode: Mode)(body: Transaction => A): A =
    try database.transaction(mode)(body)
    catch case error: SQLException => throw Unavailable(describe(error))

  // Only the batch that met the fault shows whether it is over. The sidecar will send it again.
  private def rehearse(changes: Changes): Option[String] =
    try
      writer.write(changes, Mode.Rehearse)
      None
    catch case error: SQLException if isOutage(error) => Some(describe(error))

  private def isOutage(error: SQLException): Boolean =
    Seq(Meaning.Outage, Meaning.Locked).contains(SqlState.meaning(error))

  private def describe(error: SQLException): String = s"PostgreSQL: ${SqlState.describe(error)}"
