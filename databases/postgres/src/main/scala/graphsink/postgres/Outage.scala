package graphsink.postgres

import java.util.concurrent.atomic.AtomicReference
import scala.annotation.tailrec
import scala.util.Try

/** A fault that only a write shows, such as a full disk. If the store were reported as serving
  * meanwhile, the sidecar would search its records for the cause.
  */
private final class Outage:
  private val current = AtomicReference(Option.empty[String])

  def reason: Option[String] = current.get

  /** It lasts until `probe`, which is run once a second, gives no reason or fails otherwise. */
  def begin(reason: String)(probe: => Option[String]): Unit =
    @tailrec def watch(): Unit =
      Thread.sleep(1000)
      val reason = Try(probe).toOption.flatten
      current.set(reason)
      if reason.nonEmpty then watch()
    if current.compareAndSet(None, Some(reason)) then inBackground(watch())
