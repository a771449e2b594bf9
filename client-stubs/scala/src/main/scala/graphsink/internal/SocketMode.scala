package graphsink
package internal

import java.nio.file.{Files, Path}

/** Who may use a Unix socket and its lock file. */
private[graphsink] final class SocketMode(octal: String):
  if !octal.matches("0?[67][0-7][0-7]") then
    throw IllegalArgumentException(
      s"'$octal' (${Variable.SocketMode}) is not an octal mode that lets the owner read and " +
        "write, such as 600 or 660"
    )

  def set(path: Path): Unit =
    Files.setAttribute(path, "unix:mode", Integer.valueOf(octal, 8)): Unit
