package graphsink.postgres

import java.sql.{Connection, SQLException}
import java.util.Properties
import java.util.concurrent.TimeUnit.MILLISECONDS
import java.util.concurrent.{CompletableFuture, ConcurrentLinkedDeque}
import scala.annotation.tailrec
import scala.concurrent.duration.*
import scala.util.{Failure, Success, Try}

/** Runs transactions on pooled connections. Any thread may call it. */
private final class Database(settings: Settings):
  private val MostIdle = 4
  private val LongestSilence = 60.seconds
  private val idle = ConcurrentLinkedDeque[Connection]()

  /** After a failure the connection is closed, which rolls back, and leaves a demoted server. */
  def transaction[A](mode: Mode)(body: Transaction => A): A =
    val deadline = mode.timeLimit.map(_.fromNow)
    try
      val tx = begin(mode, deadline)
      val result = guarded(tx.connection, deadline):
        val result = body(tx)
        if mode.commits then tx.connection.commit() else tx.connection.rollback()
        result
      if idle.size < MostIdle then idle.push(tx.connection) else tx.connection.close()
      result
    catch
      case _: SQLException if deadline.exists(_.isOverdue()) =>
        throw SQLException(s"no answer within ${mode.timeLimit.mkString}", SqlState.ConnectionLost)

  def close(): Unit = idle.forEach(_.close())

  // The first statement also finds out whether a pooled connection has died.
  @tailrec private def begin(mode: Mode, deadline: Option[Deadline]): Transaction =
    val pooled = Option(idle.poll())
    val tx = Transaction(pooled.getOrElse(connect(deadline)), settings.schema)
    Try(guarded(tx.connection, deadline)(tx.execute(mode.opening, settings.schema))) match
      case Success(_) => tx
      case Failure(_) if pooled.nonEmpty && deadline.forall(_.hasTimeLeft()) =>
        begin(mode, deadline)
      case Failure(error) => throw error

  // A socket's timeout covers only reads, and a write to a frozen server blocks too.
  private def guarded[A](connection: Connection, deadline: Option[Deadline])(body: => A): A =
    val ended = CompletableFuture[Unit]()
    deadline.foreach(at => ended.orTimeout(at.timeLeft.toMillis, MILLISECONDS))
    ended.exceptionally(_ => inBackground(connection.abort(_.run())))
    try body
    catch
      case error: Throwable =>
        Try(connection.close())
        throw error
    finally ended.complete(()): Unit

  private def connect(deadline: Option[Deadline]): Connection =
    val login =
      try settings.login()
      catch case error: BadSetting => throw SQLException(error.getMessage, SqlState.CannotConnect)
    val loginTime = deadline.fold(LongestSilence)(_.timeLeft).max(1.milli)
    val properties = Properties()
    val defaults = Map(
      "ApplicationName" -> "graphsink",
      "connectTimeout" -> "3",
      "loginTimeout" -> loginTime.toUnit(SECONDS).toString,
      "socketTimeout" -> LongestSilence.toSeconds.toString,
      "tcpKeepAlive" -> "true"
    )
    (defaults ++ login.properties).foreachEntry(properties.setProperty)
    try
      val connection = org.postgresql.Driver().connect(login.jdbcUrl, properties)
      connection.setAutoCommit(false)
      connection
    catch
      case error: SQLException =>
        val wrong = error.getSQLState == SqlState.WrongPassword
        val hint = if wrong then "; spaces around a password count" else ""
        val reason = SqlState.describe(error) + hint
        throw SQLException(s"cannot connect to $login: $reason", SqlState.CannotConnect)
