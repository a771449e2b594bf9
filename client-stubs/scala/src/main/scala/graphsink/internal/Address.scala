package graphsink
package internal

import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.Path

private[graphsink] enum Address:
  case Unix(path: Path)
  case Tcp(host: String, port: Int)

  override def toString: String = this match
    case Unix(path) => s"unix:$path"
    case Tcp(host, port) => if host.contains(':') then s"[$host]:$port" else s"$host:$port"

private[graphsink] object Address:
  private val MostPathBytes = 107
  private val UnixForm = "unix:(?://(?=/))?(.+)".r
  private val TcpForm = """(?:\[([^\[\]/ @]+)\]|([^\[\]/ @:]*)):(\d{1,5})""".r

  def parse(text: String): Address = text match
    case UnixForm(path) if path.getBytes(UTF_8).length > MostPathBytes =>
      throw IllegalArgumentException(
        s"the socket path '$path' is too long; $MostPathBytes bytes is the most"
      )
    case UnixForm(path) => Unix(Path.of(path))
    case TcpForm(bracketed, plain, port) if port.toInt <= 65535 =>
      val host = Option(bracketed).getOrElse(plain)
      Tcp(if host.isEmpty then "127.0.0.1" else host, port.toInt)
    case _ =>
      throw IllegalArgumentException(s"'$text' is not an address; give unix:PATH or HOST:PORT")
