package graphsink
package internal

import io.grpc.Status as Grpc
import io.grpc.stub.{ServerCallStreamObserver, StreamObserver}
import java.util.concurrent.atomic.AtomicInteger
import java.util.concurrent.{LinkedBlockingQueue, RejectedExecutionException, ThreadPoolExecutor}
import java.util.concurrent.TimeUnit.{NANOSECONDS, SECONDS}
import scala.concurrent.duration.Duration

/** Runs calls on a fixed number of threads, away from gRPC's. A call whose caller has gone keeps
  * its thread until it returns, so the limit holds then too; one that is still waiting is dropped.
  */
private[graphsink] final class Workers(name: String, threads: Int):
  private val started = AtomicInteger()
  private val pool = ThreadPoolExecutor(
    threads,
    threads,
    0,
    SECONDS,
    LinkedBlockingQueue[Runnable](),
    (task: Runnable) =>
      val thread = Thread(task, s"graphsink-$name-${started.incrementAndGet()}")
      thread.setDaemon(true)
      thread
  )

  def unary[A](observer: StreamObserver[A])(answer: => A): Unit =
    stream(observer)(_ => observer.onNext(answer))

  /** `produce` is given a function that sends a message once the caller has room for it. */
  def stream[A](observer: StreamObserver[A])(produce: (A => Unit) => Unit): Unit =
    val call = new Call(observer.asInstanceOf[ServerCallStreamObserver[A]], produce)
    try pool.execute(call)
    catch case _: RejectedExecutionException => observer.onError(Workers.Stopping.asException)

  /** Refuses the calls that have not begun, and waits for the others. */
  def drain(grace: Duration): Unit =
    pool.shutdown()
    pool.awaitTermination(if grace.isFinite then grace.toNanos else Long.MaxValue, NANOSECONDS)
    ()

  def stopping: Boolean = pool.isShutdown

  def interrupt(): Unit = pool.shutdownNow(): Unit

  private final class Call[A](observer: ServerCallStreamObserver[A], produce: (A => Unit) => Unit)
      extends Runnable:
    observer.setOnReadyHandler(() => synchronized(notifyAll()))
    observer.setOnCancelHandler: () =>
      pool.remove(this)
      synchronized(notifyAll())

    def run(): Unit =
      try
        if stopping then throw EndCall(Workers.Stopping)
        produce(send)
        observer.onCompleted()
      catch
        case _: InterruptedException if stopping =>
          observer.onError(Workers.Stopping.asException)
        case error: Throwable => observer.onError(Failures.toStatus(error).asException)

    private def send(message: A): Unit =
      synchronized:
        while !observer.isReady && !observer.isCancelled do wait()
      if observer.isCancelled then throw EndCall(Grpc.CANCELLED.withDescription("the caller left"))
      observer.onNext(message)

private[graphsink] object Workers:
  private val Stopping = Grpc.UNAVAILABLE.withDescription("the server is stopping")

/** A server's threads, kept apart so that no long batch, scan or health watch delays the rest. */
private[graphsink] final class Pools(maxConcurrentCalls: Int):
  val batches = Workers("batch", maxConcurrentCalls)
  val reports = Workers("status", 4)
  val queries = Workers("query", 32)
  val watches = Workers("health", 32)

  def interrupt(): Unit = Seq(batches, reports, queries, watches).foreach(_.interrupt())
