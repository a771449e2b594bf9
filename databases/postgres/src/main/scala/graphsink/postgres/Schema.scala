package graphsink.postgres

import java.nio.charset.StandardCharsets.UTF_8
import java.sql.SQLException
import scala.util.Using

/** Creates the tables, and checks that they can be written. */
private object Schema:
  private val Tables = Array("nodes", "edges", "graphsink_checkpoints", "graphsink_state")

  /** Throws an SQLException that says why the store cannot serve, if it cannot. */
  def prepare(tx: Transaction): Unit =
    checkServer(tx)
    if !isComplete(tx) then
      Locks.beginRepair(tx)
      // Even with IF NOT EXISTS, creating needs a right that the user may lack.
      if !isComplete(tx) then create(tx)

  private def checkServer(tx: Transaction): Unit =
    val (readOnly, encoding, characterBytes) = tx.query(
      """SELECT current_setting('transaction_read_only')::boolean, pg_encoding_to_char(encoding),
        |  pg_encoding_max_length(encoding)
        |FROM pg_database WHERE datname = current_database()""".stripMargin
    )(row => (row.getBoolean(1), row.getString(2), row.getInt(3))).head
    if readOnly then unusable("the database is read-only, as a replica is")
    // Some of these give two characters the same bytes, so two ids could become one.
    if encoding != "UTF8" && characterBytes > 1 then
      unusable(s"the database's encoding is $encoding; create one with ENCODING 'UTF8'")

  private def isComplete(tx: Transaction): Boolean =
    val found = tx.query(
      """SELECT relname,
        |  has_table_privilege(c.oid, 'SELECT') AND has_table_privilege(c.oid, 'INSERT')
        |    AND has_table_privilege(c.oid, 'UPDATE'),
        |  (SELECT true FROM pg_index WHERE indrelid = c.oid AND indisprimary)
        |FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        |WHERE nspname = ?::name AND relname = ANY (?::name[])""".stripMargin,
      tx.schema,
      Tables
    ): row =>
      val table = s"${tx.schema}.${row.getString(1)}"
      if !row.getBoolean(2) then denied(s"table $table: SELECT, INSERT and UPDATE are needed")
      if !row.getBoolean(3) then unusable(s"table $table has no primary key")
    schemaExists(tx) && found.size == Tables.length

  private def schemaExists(tx: Transaction): Boolean =
    val sql = "SELECT has_schema_privilege(oid, 'USAGE') FROM pg_namespace WHERE nspname = ?::name"
    val usable = tx.query(sql, tx.schema)(_.getBoolean(1))
    if usable.contains(false) then denied(s"schema ${tx.schema}: USAGE is needed")
    usable.nonEmpty

  private def create(tx: Transaction): Unit =
    val name = tx.driver.escapeIdentifier(tx.schema)
    val script = Using.resource(getClass.getResourceAsStream("/schema.sql"))(_.readAllBytes())
    try
      Using.resource(tx.connection.createStatement()): statement =>
        if !schemaExists(tx) then statement.execute(s"CREATE SCHEMA $name"): Unit
        statement.execute(String(script, UTF_8)): Unit
    catch
      case error: SQLException =>
        val reason = s"cannot create the tables in schema $name: ${SqlState.describe(error)}"
        throw SQLException(reason, error.getSQLState)

  private def denied(what: String): Nothing =
    throw SQLException(s"permission denied for $what", SqlState.NotAllowed)

  private def unusable(reason: String): Nothing = throw SQLException(reason, SqlState.Unusable)
