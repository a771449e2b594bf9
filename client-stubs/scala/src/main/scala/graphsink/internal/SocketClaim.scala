package graphsink
package internal

import java.io.IOException
import java.net.{ConnectException, StandardProtocolFamily, UnixDomainSocketAddress}
import java.nio.channels.{FileChannel, SocketChannel}
import java.nio.file.LinkOption.NOFOLLOW_LINKS
import java.nio.file.StandardOpenOption.{CREATE, WRITE}
import java.nio.file.attribute.PosixFilePermissions
import java.nio.file.{Files, OpenOption, Path}
import java.util.concurrent.ConcurrentHashMap
import scala.util.{Try, Using}

/** The right to bind a Unix socket's path, so that a live server is never replaced. */
private[graphsink] final class SocketClaim private (lockPath: Path, lock: FileChannel)
    extends AutoCloseable:
  def close(): Unit =
    try Files.deleteIfExists(lockPath): Unit
    finally
      lock.close()
      SocketClaim.held.remove(lockPath): Unit

private[graphsink] object SocketClaim:
  private val OwnerOnly = PosixFilePermissions.fromString("rw-------")

  // Java's locks belong to the process, and closing any channel on the file would release ours.
  private val held = ConcurrentHashMap.newKeySet[Path]()

  /** Leaves the path free, or throws an IOException that says why it is not. */
  def apply(path: Path, mode: SocketMode): SocketClaim =
    if Files.exists(path, NOFOLLOW_LINKS) && !isSocket(path) then
      throw IOException("that path is not a socket")
    val folder = path.toAbsolutePath.getParent
    if !Files.isDirectory(folder) || !Files.isWritable(folder) then
      throw IOException("its folder must exist and be writable")
    val lockPath = folder.toRealPath().resolve(s"${path.getFileName}.lock")
    if !held.add(lockPath) then throw inUse
    undoOnFailure(held.remove(lockPath): Unit):
      val options = java.util.Set.of[OpenOption](CREATE, WRITE, NOFOLLOW_LINKS)
      val lock =
        FileChannel.open(lockPath, options, PosixFilePermissions.asFileAttribute(OwnerOnly))
      undoOnFailure(lock.close()):
        // This is an fcntl lock and other languages take flock, so only the probe sees them.
        if lock.tryLock() == null || someoneListens(path) then throw inUse
        Files.deleteIfExists(path)
        Try(mode.set(lockPath)) // A lock that another user of the group left keeps its mode.
        new SocketClaim(lockPath, lock)

  private def inUse = IOException("it is in use; stop that server, or choose another address")

  private def isSocket(path: Path): Boolean =
    val mode = Files.getAttribute(path, "unix:mode", NOFOLLOW_LINKS).asInstanceOf[Int]
    (mode & 0xf000) == 0xc000 // S_IFMT, S_IFSOCK

  // Only a refusal shows that a socket is stale: a busy server's full backlog is another error.
  private def someoneListens(path: Path): Boolean =
    Files.exists(path) && Using.resource(SocketChannel.open(StandardProtocolFamily.UNIX)): probe =>
      probe.configureBlocking(false)
      try
        probe.connect(UnixDomainSocketAddress.of(path))
        true
      catch case error: IOException => !error.isInstanceOf[ConnectException]

private[graphsink] def undoOnFailure[A](undo: => Unit)(body: => A): A =
  try body
  catch
    case error: Throwable =>
      undo
      throw error
