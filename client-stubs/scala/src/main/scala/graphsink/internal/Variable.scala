package graphsink
package internal

import java.nio.file.Path

/** One of the environment's variables. It prints as its name, for messages. */
private[graphsink] final class Variable private (name: String):
  def value: Option[String] = Option(System.getenv(name)).filter(_.nonEmpty)
  def path: Option[Path] = value.map(Path.of(_))
  override def toString: String = name

private[graphsink] object Variable:
  val ServeCert = new Variable("GRAPHSINK_SERVE_CERT")
  val ServeKey = new Variable("GRAPHSINK_SERVE_KEY")
  val ServeClientCa = new Variable("GRAPHSINK_SERVE_CLIENT_CA")
  val StoreTokenFile = new Variable("GRAPHSINK_STORE_TOKEN_FILE")
  val SocketMode = new Variable("GRAPHSINK_SOCKET_MODE")
  val Sidecar = new Variable("GRAPHSINK_ADDRESS")
  val ClientCa = new Variable("GRAPHSINK_CLIENT_CA")
  val ClientCert = new Variable("GRAPHSINK_CLIENT_CERT")
  val ClientKey = new Variable("GRAPHSINK_CLIENT_KEY")
  val TokenFile = new Variable("GRAPHSINK_TOKEN_FILE")

  def storeAddress: String = address("GRAPHSINK_STORE", "store", "-- COMMAND")

  def consumerAddress: String =
    address("GRAPHSINK_CONSUMER", "consumer", "--consumer command -- COMMAND")

  private def address(name: String, program: String, flags: String): String =
    new Variable(name).value.getOrElse:
      throw IllegalStateException(
        s"$name is not set; start the $program with `graphsink run ... $flags`, " +
          "or give it an address"
      )
