package graphsink.postgres

import java.io.IOException
import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Path}
import scala.util.Using

/** The message names a variable, and never quotes a value that could be a secret. */
private final class BadSetting(message: String) extends RuntimeException(message)

/** The POSTGRES_ variables. Throws [[BadSetting]] unless they can be used. */
private final class Settings(variables: Map[String, String]):
  private val MostNameBytes = 63
  private val MostFileBytes = 4 << 20

  val schema: String = nameIn("POSTGRES_SCHEMA")
    .orElse(login().properties.get("currentSchema"))
    .getOrElse("graphsink")

  // The server would cut it short, and two graphs could then meet.
  if schema.getBytes(UTF_8).length > MostNameBytes then
    throw BadSetting(s"POSTGRES_SCHEMA is longer than $MostNameBytes bytes")
  login(): Unit

  /** Reads the files anew, since a secret may have been rotated. */
  def login(): Login =
    val login = Login.parse(setting("POSTGRES_URL").getOrElse:
      throw BadSetting(s"POSTGRES_URL is not set; it has the form ${Login.Form}"))
    val user = nameIn("POSTGRES_USER").map("user" -> _)
    val password = setting("POSTGRES_PASSWORD").map("password" -> _)
    login.copy(properties = login.properties ++ user ++ password)

  // A stray space would silently name another graph. A password keeps its own.
  private def nameIn(variable: String): Option[String] =
    setting(variable).map: text =>
      if text.isBlank then throw BadSetting(s"$variable is blank")
      text.strip

  private def setting(name: String): Option[String] =
    (variable(name), variable(s"${name}_FILE")) match
      case (Some(_), Some(_)) => throw BadSetting(s"set $name or ${name}_FILE, not both")
      case (_, Some(path)) => Some(read(s"${name}_FILE", path))
      case (value, _) => value.map(withoutLineEnds)

  private def variable(name: String): Option[String] = variables.get(name).filter(_.nonEmpty)

  private def read(name: String, path: String): String =
    val text =
      try
        val file = Files.newInputStream(Path.of(path))
        val bytes = Using.resource(file)(_.readNBytes(MostFileBytes + 1))
        if bytes.length > MostFileBytes then
          throw BadSetting(s"the file that $name names is over the limit of 4 MiB")
        val decoded = UTF_8.newDecoder.decode(ByteBuffer.wrap(bytes)).toString
        decoded.stripPrefix("\ufeff").linesIterator.filterNot(_.isBlank).mkString("\n")
      catch
        case error: IOException =>
          throw BadSetting(s"cannot read $name as UTF-8 text: ${error.getClass.getSimpleName}")
    if text.isEmpty then throw BadSetting(s"the file that $name names is empty")
    if text.contains('\u0000') then
      throw BadSetting(s"the file that $name names is not UTF-8 text; it may be UTF-16")
    text

  private def withoutLineEnds(text: String): String = text.replaceAll("\\A[\r\n]+|[\r\n]+\\z", "")
