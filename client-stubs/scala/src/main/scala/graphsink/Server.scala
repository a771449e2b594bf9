package graphsink

import graphsink.internal.*
import java.io.IOException
import java.util.concurrent.TimeUnit.{MILLISECONDS, SECONDS}
import scala.concurrent.duration.Duration

/** A store being served inside a program that has its own main loop. It leaves signals alone. */
final class Server private (store: Store, options: Options, at: Address) extends AutoCloseable:
  // Apart, so that neither a long apply nor a slow scan delays Status.
  private val applies = Workers("apply", options.maxConcurrentCalls)
  private val reports = Workers("status", 4)
  private val queries = Workers("query", 32)

  private val claim = Some(at).collect { case Address.Unix(path) => SocketClaim(path) }

  private val server = undoOnFailure(claim.foreach(_.close())):
    val host = Host(store)
    val reader = Some(store).collect { case reader: Reader => ReaderService(reader, queries) }
    val health = HealthService(host, reports, queries)
    Transport.listen(at, Seq(StoreService(host, options, applies, reports), health) ++ reader)

  private var stopped = false // Guarded by this object's lock.

  /** What to give the sidecar's `--store`. Port 0 has become the port that was chosen. */
  val address: String = at match
    case Address.Tcp(host, _) => Address.Tcp(host, server.getPort).toString
    case unix => unix.toString

  /** Takes no more calls, lets running applies finish, and frees the address. An apply that
    * outlasts `grace` is interrupted. Do not call it from `apply`, which it would wait for.
    */
  def stop(grace: Duration = Duration.Inf): Unit = synchronized:
    if !stopped then
      stopped = true
      server.shutdown()
      try
        applies.drain(grace)
        server.awaitTermination(200, MILLISECONDS): Unit // For the last answers to be sent.
      finally
        server.shutdownNow()
        Seq(applies, reports, queries).foreach(_.interrupt())
        try server.awaitTermination(5, SECONDS): Unit
        finally claim.foreach(_.close())

  def close(): Unit = stop()

object Server:
  /** Returns once the store is being served, or throws an IOException that says why it cannot be.
    *
    * @param address
    *   `unix:PATH`, `HOST:PORT` or `:PORT` (loopback); GRAPHSINK_STORE by default
    */
  def start(store: Store, options: Options = Options(), address: String = defaultAddress): Server =
    require(
      !options.shared || store.isInstanceOf[OwnCheckpoints],
      "a shared store must extend OwnCheckpoints, since other sidecars cannot see checkpoints " +
        "that are kept in this process"
    )
    try new Server(store, options, Address.parse(address))
    catch
      case error: IOException =>
        val reason = Option(error.getCause).getOrElse(error).getMessage
        throw IOException(s"cannot listen on $address: $reason", error)

  private[graphsink] def defaultAddress: String =
    sys.env.get("GRAPHSINK_STORE").filter(_.nonEmpty).getOrElse:
      throw IllegalStateException(
        "GRAPHSINK_STORE is not set; start the store with `graphsink run ... -- COMMAND`, " +
          "or give it an address"
      )
