package graphsink
package internal

import java.io.IOException
import java.lang.System.Logger.Level
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{AccessDeniedException, Files, FileSystemException, NoSuchFileException, Path}
import scala.util.Using
import scala.util.control.NonFatal

/** A file that holds a secret or a certificate. No message quotes what is in it. */
private[graphsink] final case class SecretFile(setting: Variable, path: Path):
  /** The text, with no byte-order mark or surrounding white space. */
  def read(): String =
    val bytes =
      try Using.resource(Files.newInputStream(path))(_.readNBytes(SecretFile.MostBytes + 1))
      catch
        case _: NoSuchFileException => unreadable("does not exist")
        case _: AccessDeniedException => refuse("may not be read by this user")
        case error: FileSystemException => unreadable(s"cannot be read: ${error.getReason}")
        case error: IOException => refuse(s"cannot be read: ${error.getMessage}")
    if bytes.length > SecretFile.MostBytes then refuse("is over 4 MiB")
    val text = String(bytes, UTF_8).stripPrefix("\ufeff").strip
    if text.isEmpty then refuse("is empty")
    text

  def refuse(fault: String): Nothing = throw IllegalArgumentException(s"$path ($setting) $fault")

  // A path that leads nowhere may be the secret itself, so it is not repeated.
  private def unreadable(fault: String): Nothing =
    throw IllegalArgumentException(s"the file of $setting $fault")

private[graphsink] object SecretFile:
  private val MostBytes = 4 << 20

/** What is made from some files, made again when their text changes. A fault is thrown at the
  * start. Later it is logged once, and the last good value stays, as a file may be half written.
  */
private[graphsink] final class Rotating[A](files: Seq[SecretFile])(
    make: Map[SecretFile, String] => A
):
  // Guarded by this object's lock.
  private var texts = read()
  private var value = make(texts)
  private var logged = ""

  def current(): A = synchronized:
    try
      val now = read()
      if now != texts then
        value = make(now)
        texts = now
      logged = ""
    catch
      case NonFatal(error) =>
        val warning = s"${error.getMessage}; what was read before stays in use"
        if warning != logged then logger.log(Level.WARNING, warning)
        logged = warning
    value

  private def read() = files.map(file => file -> file.read()).toMap
