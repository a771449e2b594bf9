package graphsink
package postgres

import java.io.IOException
import java.util.logging.{Level, Logger}
import scala.util.Try

/** Serves the PostgreSQL store at GRAPHSINK_STORE. */
object Main:
  // The driver's warnings can quote its settings. A logger that is not held forgets its level.
  private val driverLog = Logger.getLogger("org.postgresql")

  // Two calls keep a batch's edges and another's nodes going at once. Large batches write a busy
  // element less often, and these still end well within the sidecar's deadline.
  private val options = Options(
    name = "postgres",
    shared = true,
    maxConcurrentCalls = 2,
    batchRows = Some(50_000),
    batchBytes = Some(8 << 20)
  )

  def main(arguments: Array[String]): Unit =
    driverLog.setLevel(Level.OFF)
    try
      if arguments.nonEmpty then
        throw BadSetting("it takes no arguments; set POSTGRES_URL and GRAPHSINK_STORE")
      val database = Database(Settings(sys.env))
      // Logging in takes about as long as starting the server, so do both at once.
      inBackground(Try(database.transaction(Mode.Report)(_ => ())): Unit)
      serve(PostgresStore(database), options)
      database.close()
    catch
      case error: (BadSetting | IOException | IllegalArgumentException | IllegalStateException) =>
        log(error.getMessage)
        sys.exit(1)

private def log(line: String): Unit = System.err.println(s"graphsink-postgres: $line")

private def inBackground(work: => Unit): Unit =
  val thread = Thread(() => work)
  thread.setDaemon(true)
  thread.start()
