package graphsink.postgres

import java.sql.SQLException
import org.postgresql.util.PSQLException

/** What a failure means for the store. */
private enum Meaning:
  /** Another writer changed a row after it was read. */
  case Race
  case Locked

  /** Tables or elements are gone. */
  case Wiped

  /** The server refuses a value. */
  case BadValue

  /** No batch can be written until someone acts. */
  case Outage

  /** The connection broke or timed out, and the batch itself may be why. */
  case Interrupted
  case Other

/** Tells failures apart by their SQLSTATE. The store raises its own under the nearest code. */
private object SqlState:
  final val CannotConnect = "08001"
  final val ConnectionLost = "08006"
  final val WrongPassword = "28P01"
  final val LostRace = "40001"
  final val NotAllowed = "42501"
  final val Missing = "42P01"
  final val Unusable = "55000"

  private val OwnKeys = Set("nodes_pkey", "edges_pkey")

  def meaning(error: SQLException): Meaning = Option(error.getSQLState).getOrElse("") match
    case LostRace | "40P01" => Meaning.Race
    case "23505" if fromServer(error).map(_.getConstraint).exists(OwnKeys) => Meaning.Race
    case "55P03" => Meaning.Locked
    case Missing | "3F000" => Meaning.Wiped
    // Out of memory, which a smaller batch may not be.
    case "53200" => Meaning.Other
    case CannotConnect | Unusable | "25006" => Meaning.Outage
    case "25P03" | "25P04" => Meaning.Interrupted
    case state =>
      state.take(2) match
        case "22" | "54" | "0A" => Meaning.BadValue
        // Rights and columns, the disk and other resources, and the operating system.
        case "42" | "53" | "58" => Meaning.Outage
        case "08" | "57" => Meaning.Interrupted
        case _ => Meaning.Other

  /** One line, without the details in which the server quotes rows. */
  def describe(error: SQLException): String =
    val message = fromServer(error).fold(error.getMessage)(_.getMessage)
    String.valueOf(message).replaceAll("\\s+", " ")

  private def fromServer(error: SQLException) = error match
    case error: PSQLException => Option(error.getServerErrorMessage)
    case _ => None
