package graphsink
package internal

import io.grpc.Status as Grpc
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.{ByteBuffer, CharBuffer}

private[graphsink] def logger: System.Logger = System.getLogger("graphsink")

/** Turns what a store throws into the status that the sidecar acts on. */
private[graphsink] object Failures:
  // A status travels in a header, and one that is too long is lost whole.
  private val MostBytes = 2048

  def toStatus(error: Throwable): Grpc =
    def withReason(status: Grpc) = status.withDescription(cut(String.valueOf(error.getMessage)))
    error match
      case _: Rejected => withReason(Grpc.INVALID_ARGUMENT)
      case _: Conflict => withReason(Grpc.ABORTED)
      case _: Behind => withReason(Grpc.FAILED_PRECONDITION)
      case _: Unavailable => withReason(Grpc.UNAVAILABLE)
      case ended: EndCall => ended.status
      case _ =>
        logger.log(System.Logger.Level.ERROR, "the store failed", error)
        Grpc.INTERNAL.withDescription(describe(error))

  def describe(error: Throwable): String = error match
    case _: (Unavailable | Rejected) => cut(String.valueOf(error.getMessage))
    case _ => cut(error.toString)

  def cut(text: String): String =
    val bytes = ByteBuffer.allocate(MostBytes)
    val encoder = UTF_8.newEncoder.onMalformedInput(java.nio.charset.CodingErrorAction.REPLACE)
    encoder.encode(CharBuffer.wrap(text), bytes, true)
    String(bytes.array, 0, bytes.position, UTF_8)

/** The SDK's own way to end a call. A store's gRPC exceptions, which may come from its own clients,
  * are not passed on, or the sidecar would blame a record for them.
  */
private[graphsink] final class EndCall(val status: Grpc)
    extends RuntimeException(status.getDescription)
