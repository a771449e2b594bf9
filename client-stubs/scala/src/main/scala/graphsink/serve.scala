package graphsink

import graphsink.internal.{Variable, undoOnFailure}
import java.util.concurrent.CountDownLatch
import scala.util.Using
import sun.misc.Signal

/** Serves a store until SIGTERM or SIGINT, lets a running apply finish, and returns. A second
  * signal ends the process as usual. The arguments are those of [[Server.start]].
  */
def serve(
    store: Store,
    options: Options = Options(),
    address: String = Variable.storeAddress,
    security: ServerSecurity = ServerSecurity()
): Unit = serveUntilSignalled(Server.start(store, options, address, security))

/** As [[serve]], for a consumer. The arguments are those of [[Server.startConsumer]]. */
def serveConsumer(
    consumer: Consumer,
    maxConcurrentCalls: Int = 1,
    address: String = Variable.consumerAddress,
    security: ServerSecurity = ServerSecurity()
): Unit = serveUntilSignalled(Server.startConsumer(consumer, maxConcurrentCalls, address, security))

private def serveUntilSignalled(start: => Server): Unit =
  // With a shutdown hook this could not return, so the caller could not close its database.
  val signalled = CountDownLatch(1)
  val previous = Seq(Signal("TERM"), Signal("INT")).map: signal =>
    signal -> Signal.handle(signal, _ => signalled.countDown())
  def restore(): Unit = previous.foreach(Signal.handle(_, _))
  Using.resource(undoOnFailure(restore())(start)): _ =>
    try signalled.await()
    finally restore()
