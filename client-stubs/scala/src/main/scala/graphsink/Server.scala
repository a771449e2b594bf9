package graphsink

import graphsink.internal.*
import io.grpc.BindableService
import java.io.IOException
import java.util.concurrent.TimeUnit.{MILLISECONDS, SECONDS}
import scala.concurrent.duration.Duration

/** A store or consumer being served inside a program that has its own main loop. It leaves signals
  * alone.
  */
final class Server private (
    services: Seq[BindableService],
    pools: Pools,
    at: Address,
    security: ServerSecurity
) extends AutoCloseable:
  private val claim = Some(at).collect:
    case Address.Unix(path) => SocketClaim(path, SocketMode(security.socketMode))

  private val server =
    undoOnFailure(claim.foreach(_.close()))(Transport.listen(at, services, security))

  private var stopped = false // Guarded by this object's lock.

  /** For the sidecar's `--store` or `--consumer`. Port 0 has become the port that was chosen. */
  val address: String = at match
    case Address.Tcp(host, _) => Address.Tcp(host, server.getPort).toString
    case unix => unix.toString

  /** Takes no more calls, lets running batches finish, and frees the address. A batch that outlasts
    * `grace` is interrupted. Do not call it from `apply` or a handler, which it would wait for.
    */
  def stop(grace: Duration = Duration.Inf): Unit = synchronized:
    if !stopped then
      stopped = true
      server.shutdown()
      try
        pools.batches.drain(grace)
        server.awaitTermination(200, MILLISECONDS): Unit // For the last answers to be sent.
      finally
        server.shutdownNow()
        pools.interrupt()
        try server.awaitTermination(5, SECONDS): Unit
        finally claim.foreach(_.close())

  def close(): Unit = stop()

object Server:
  /** Returns once the store is being served. Otherwise an IOException, or for a wrong setting an
    * IllegalArgumentException, says why it cannot be.
    *
    * @param address
    *   `unix:PATH`, `HOST:PORT` or `:PORT` (loopback); GRAPHSINK_STORE by default
    */
  def start(
      store: Store,
      options: Options = Options(),
      address: String = Variable.storeAddress,
      security: ServerSecurity = ServerSecurity()
  ): Server =
    require(
      !options.shared || store.isInstanceOf[OwnCheckpoints],
      "a shared store must extend OwnCheckpoints, since other sidecars cannot see checkpoints " +
        "that are kept in this process"
    )
    val pools = Pools(options.maxConcurrentCalls)
    val host = Host(store)
    val writer = StoreService(host, options, pools.batches, pools.reports)
    val reader = Some(store).collect { case reader: Reader => ReaderService(reader, pools.queries) }
    val health =
      HealthService(v1.GraphStoreGrpc.SERVICE_NAME, () => host.report()._1.serving, pools)
    listen(Seq(writer, health) ++ reader, pools, address, security)

  /** As [[start]], for a consumer.
    *
    * @param maxConcurrentCalls
    *   how many partitions are handled at once; above 1, the consumer must be thread-safe
    * @param address
    *   GRAPHSINK_CONSUMER by default
    */
  def startConsumer(
      consumer: Consumer,
      maxConcurrentCalls: Int = 1,
      address: String = Variable.consumerAddress,
      security: ServerSecurity = ServerSecurity()
  ): Server =
    require(maxConcurrentCalls > 0, "maxConcurrentCalls must be 1 or more")
    val pools = Pools(maxConcurrentCalls)
    val health = HealthService(v1.ConsumerGrpc.SERVICE_NAME, () => true, pools)
    listen(Seq(ConsumerService(consumer, pools), health), pools, address, security)

  private def listen(
      services: Seq[BindableService],
      pools: Pools,
      address: String,
      security: ServerSecurity
  ): Server =
    try new Server(services, pools, Address.parse(address), security)
    catch
      case error: IOException =>
        val reason = Option(error.getCause).getOrElse(error).getMessage
        throw IOException(s"cannot listen on $address: $reason", error)
