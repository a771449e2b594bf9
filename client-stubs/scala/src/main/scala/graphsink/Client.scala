package graphsink

import graphsink.internal.{Address, ReaderMessages, SinkMessages, Transport}
import io.grpc.{Context, StatusRuntimeException}
import java.util.concurrent.TimeUnit.NANOSECONDS
import scala.concurrent.duration.*
import scala.jdk.CollectionConverters.*

/** Talks to a sidecar. It is thread-safe, and a call that fails throws [[CallFailed]].
  *
  * @param address
  *   the sidecar's `--listen`; by default GRAPHSINK_ADDRESS, or else 127.0.0.1:7626
  * @param timeout
  *   for each call other than `watch` and `scan`
  */
final class Client(
    address: String = sys.env.get("GRAPHSINK_ADDRESS").filter(_.nonEmpty).getOrElse(":7626"),
    timeout: FiniteDuration = 30.seconds
) extends AutoCloseable:
  import ReaderMessages.{edges, message, nodes}

  private val target = Address.parse(address)
  private val channel = Transport.connect(target)
  private val sink = v1.SinkGrpc.newBlockingStub(channel)
  private val reader = v1.GraphReaderGrpc.newBlockingStub(channel)

  def status(): SinkStatus = call:
    SinkMessages.status(timed(sink).status(v1.SinkStatusRequest.getDefaultInstance))

  /** The status now, and again at each interval until the sidecar stops. */
  def watch(interval: FiniteDuration = 1.second): Feed[SinkStatus] = feed:
    val request = v1.WatchStatusRequest.newBuilder
    request.getIntervalBuilder
      .setSeconds(interval.toSeconds)
      .setNanos((interval.toNanos % 1.second.toNanos).toInt)
    sink.watchStatus(request.build).asScala.map(answer => SinkMessages.status(answer.getStatus))

  def get(query: GetQuery): Elements = call:
    val found = timed(reader).get(message(query))
    Elements(nodes(found.getNodesList), edges(found.getEdgesList))

  /** None if the node is absent or left out. */
  def neighbors(query: NeighborsQuery): Option[Neighborhood] =
    try
      val found = call(timed(reader).neighbors(message(query)))
      Some(Neighborhood(nodes(found.getNodesList), edges(found.getEdgesList), found.getTruncated))
    catch case error: CallFailed if error.code == "NOT_FOUND" => None

  def scan(query: ScanQuery = ScanQuery()): Feed[Row] = feed:
    val pages = reader.scan(message(query)).asScala
    pages.flatMap(page => nodes(page.getNodesList) ++ edges(page.getEdgesList))

  def close(): Unit = channel.shutdownNow(): Unit

  private def timed[S <: io.grpc.stub.AbstractStub[S]](stub: S): S =
    stub.withDeadlineAfter(timeout.toNanos, NANOSECONDS)

  private def call[A](body: => A): A =
    try body
    catch
      case error: StatusRuntimeException =>
        val code = error.getStatus.getCode
        // gRPC would wait up to two minutes before it tried a sidecar that has come back.
        if code == io.grpc.Status.Code.UNAVAILABLE then channel.resetConnectBackoff()
        val cause = Option(error.getCause).fold("")(cause => s" (${cause.getMessage})")
        throw CallFailed(code.name, s"the sidecar at $target: ${error.getMessage}$cause", error)

  private def feed[A](open: => Iterator[A]): Feed[A] =
    val context = Context.current.withCancellation()
    val items = context.call(() => open)
    new Feed[A]:
      @volatile private var closed = false
      def hasNext: Boolean =
        try !closed && call(items.hasNext)
        catch case _: CallFailed if closed => false
      def next(): A = call(items.next())
      def close(): Unit =
        closed = true
        context.close()

/** Answers as they arrive. Close it, from any thread, to stop before the end. */
trait Feed[+A] extends Iterator[A], AutoCloseable:
  def close(): Unit
