package graphsink
package internal

import io.grpc.{Context, ManagedChannel, StatusRuntimeException}

/** A channel to a sidecar, whose failures become [[CallFailed]]. */
private[graphsink] final class Connection(target: Address, security: ClientSecurity):
  val channel: ManagedChannel = Transport.connect(target, security)

  def call[A](body: => A): A =
    try body
    catch
      case error: StatusRuntimeException =>
        val code = error.getStatus.getCode
        // gRPC would wait up to two minutes before it tried a sidecar that has come back.
        if code == io.grpc.Status.Code.UNAVAILABLE then channel.resetConnectBackoff()
        val cause = Option(error.getCause).fold("")(cause => s" (${cause.getMessage})")
        throw CallFailed.of(code, s"the sidecar at $target: ${error.getMessage}$cause", error)

  def feed[A](open: => Iterator[A]): Feed[A] =
    val context = Context.current.withCancellation()
    val items = undoOnFailure(context.close())(call(context.call(() => open)))
    new Feed[A]:
      @volatile private var closed = false
      def hasNext: Boolean =
        try !closed && call(items.hasNext)
        catch case _: CallFailed if closed => false
      def next(): A = call(items.next())
      def close(): Unit =
        closed = true
        context.close()
