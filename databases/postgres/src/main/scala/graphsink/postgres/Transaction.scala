package graphsink.postgres

import java.sql.{Connection, PreparedStatement, ResultSet}
import org.postgresql.PGConnection
import scala.util.Using

/** An open transaction whose search path is `schema`. Users' text goes only into parameters. */
private final class Transaction(val connection: Connection, val schema: String):
  def driver: PGConnection = connection.unwrap(classOf[PGConnection])

  /** Returns how many rows the first statement changed. */
  def execute(sql: String, parameters: Any*): Int = prepared(sql, parameters): statement =>
    statement.execute()
    statement.getUpdateCount

  def query[A](sql: String, parameters: Any*)(read: ResultSet => A): Vector[A] =
    prepared(sql, parameters): statement =>
      val rows = statement.executeQuery()
      Iterator.continually(rows).takeWhile(_.next()).map(read).toVector

  /** Fetches a few megabytes at a time. `visit` returns the size of its row. */
  def stream(sql: String, parameters: Any*)(visit: ResultSet => Int): Unit =
    prepared(sql, parameters): statement =>
      statement.setFetchSize(8)
      val rows = statement.executeQuery()
      var largest = 1
      while rows.next() do
        largest = largest.max(visit(rows))
        rows.setFetchSize(((8 << 20) / largest).min(1000).max(1))

  private def prepared[A](sql: String, parameters: Seq[Any])(use: PreparedStatement => A): A =
    Using.resource(connection.prepareStatement(sql)): statement =>
      for (parameter, index) <- parameters.zipWithIndex do
        val value = parameter match
          case texts: Array[String] => driver.createArrayOf("text", texts)
          case other => other
        statement.setObject(index + 1, value)
      use(statement)
