package graphsink.postgres

import java.net.URLDecoder
import java.nio.charset.StandardCharsets.UTF_8
import org.postgresql.PGProperty

/** Where to connect, and as whom. Secrets are only in `properties`, since errors quote the URL. */
private final case class Login(hosts: String, database: String, properties: Map[String, String]):
  def jdbcUrl: String = s"jdbc:postgresql://$hosts/${java.net.URLEncoder.encode(database, UTF_8)}"
  override def toString: String = s"$hosts/$database"

private object Login:
  val Form = "postgresql://USER:PASSWORD@HOST:PORT/DATABASE"

  private val Host = """(?:[\w.-]+|\[[\p{XDigit}:.]+\])(?::\d{1,5})?"""

  // A password with a bare '/' or '?' fails to match, rather than being taken for a host.
  private val Url = (
    """(jdbc:)?postgres(?:ql)?://(?:([^:/?]*)(?::([^/?]*))?@)?""" +
      s"""($Host(?:,$Host)*)(?:/([^?@]*))?(?:\\?(.*))?"""
  ).r

  private val SystemRoots = "org.postgresql.ssl.DefaultJavaSSLFactory"

  // libpq's names, where the driver has others.
  private val DriverNames = Map(
    "application_name" -> "ApplicationName",
    "channel_binding" -> "channelBinding",
    "connect_timeout" -> "connectTimeout",
    "gssencmode" -> "gssEncMode",
    "sslnegotiation" -> "sslNegotiation"
  )

  /** Takes libpq's form of a URL, or JDBC's. */
  def parse(url: String): Login = url.strip match
    case Url(jdbc, user, password, hosts, database, query) =>
      // Only JDBC writes a space as '+', and only after the host.
      def decode(text: String) = unescape(text, plusIsSpace = jdbc != null)
      val account = Seq("user" -> user, "password" -> password).collect:
        case (name, value) if value != null && value.nonEmpty => name -> unescape(value, false)
      val parameters = Option(query).toSeq.flatMap(_.split('&')).filter(_.nonEmpty).map: pair =>
        val (name, value) = pair.span(_ != '=')
        val mayBeSecret = value.length < 2 || query.contains('@')
        property(name, decode(value.drop(1)), mayBeSecret)
      val properties = (account ++ parameters).toMap
      val sslMode = impliedSslMode(properties).map("sslmode" -> _)
      Login(hosts, Option(database).fold("")(decode), properties ++ sslMode)
    case _ =>
      throw BadSetting(
        s"POSTGRES_URL must have the form $Form or jdbc:postgresql://HOST:PORT/DATABASE, " +
          "with any of @ / ? % in a name or password percent-encoded"
      )

  // libpq takes these as asking for the server to be checked. The driver would let any through.
  private def impliedSslMode(properties: Map[String, String]): Option[String] =
    properties.get("sslmode") match
      case None if properties.get("sslfactory").contains(SystemRoots) => Some("verify-full")
      case Some("require") if properties.contains("sslrootcert") => Some("verify-ca")
      case _ => None

  // A word with no value, or one before an '@', may be the rest of a password that has a bare '?'.
  private def property(name: String, value: String, mayBeSecret: Boolean): (String, String) =
    (DriverNames.getOrElse(name, name), value) match
      case ("target_session_attrs", "read-write" | "primary") => "targetServerType" -> "primary"
      case ("target_session_attrs", "any") => "targetServerType" -> "any"
      case ("sslrootcert", "system") => "sslfactory" -> SystemRoots
      case known @ (driverName, _) if PGProperty.forName(driverName) != null => known
      // The driver would ignore a misspelt sslmode.
      case _ =>
        val shown = if mayBeSecret then "" else s": $name"
        throw BadSetting(s"POSTGRES_URL has a parameter that the JDBC driver does not take$shown")

  private def unescape(text: String, plusIsSpace: Boolean): String =
    try URLDecoder.decode(if plusIsSpace then text else text.replace("+", "%2B"), UTF_8)
    catch
      case _: IllegalArgumentException =>
        throw BadSetting("POSTGRES_URL has a % that starts no escape; write it as %25")
