package graphsink

import io.grpc.Status.Code

/** A [[Client]] call failed. `code` is the name of the gRPC status, such as `UNAVAILABLE`. */
sealed class CallFailed(val code: String, message: String, cause: Throwable)
    extends RuntimeException(message, cause)

object CallFailed:
  /** The request breaks the rule that the message names. Sending it again will not help. */
  final class Refused(message: String, cause: Throwable = null)
      extends CallFailed("INVALID_ARGUMENT", message, cause)

  /** The push is over the limit that the message names. Split it. */
  final class TooLarge(message: String, cause: Throwable = null)
      extends CallFailed("OUT_OF_RANGE", message, cause)

  /** The queue is full. Wait, and push it again. */
  final class Busy(message: String, cause: Throwable = null)
      extends CallFailed("RESOURCE_EXHAUSTED", message, cause)

  /** The sidecar or its store is away. A push may have been applied, and a repeat is stale. */
  final class Unavailable(message: String, cause: Throwable = null)
      extends CallFailed("UNAVAILABLE", message, cause)

  /** For a wait, the message says what is in the way. A push may have been applied. */
  final class TimedOut(message: String, cause: Throwable = null)
      extends CallFailed("DEADLINE_EXCEEDED", message, cause)

  /** The sidecar runs without `--push`, or does not hold the record to skip. */
  final class WrongState(message: String, cause: Throwable = null)
      extends CallFailed("FAILED_PRECONDITION", message, cause)

  /** The token or the client certificate is missing or wrong. */
  final class Unauthenticated(message: String, cause: Throwable = null)
      extends CallFailed("UNAUTHENTICATED", message, cause)

  /** The sidecar does not read that partition. */
  final class NotFound(message: String, cause: Throwable = null)
      extends CallFailed("NOT_FOUND", message, cause)

  private[graphsink] def of(code: Code, message: String, cause: Throwable): CallFailed = code match
    case Code.INVALID_ARGUMENT => Refused(message, cause)
    case Code.OUT_OF_RANGE => TooLarge(message, cause)
    case Code.RESOURCE_EXHAUSTED => Busy(message, cause)
    case Code.UNAVAILABLE => Unavailable(message, cause)
    case Code.DEADLINE_EXCEEDED => TimedOut(message, cause)
    case Code.FAILED_PRECONDITION => WrongState(message, cause)
    case Code.UNAUTHENTICATED => Unauthenticated(message, cause)
    case Code.NOT_FOUND => NotFound(message, cause)
    case _ => CallFailed(code.name, message, cause)
