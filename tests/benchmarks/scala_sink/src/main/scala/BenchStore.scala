package graphsink.bench

import graphsink.*
import java.time.Instant
import java.time.temporal.ChronoUnit.MICROS
import scala.collection.mutable.ArrayBuffer

/** Reads every property of every row as a typed value, and keeps nothing. */
final class TypedStore extends Store, ReportsStatus:
  // Reported, so that the compiler cannot drop the reading.
  @volatile private var digest = 0L

  def apply(batch: Batch): Unit =
    var sum = 0L
    for row <- batch; (name, value) <- row.properties do sum += name.length + weigh(value)
    digest += sum

  def status(): Status = Status(detail = s"digest $digest")

  private def weigh(value: Value): Long = value match
    case Value.Text(text) => text.length
    case Value.Bool(flag) => if flag then 1 else 0
    case Value.Integer(integer) => integer
    case Value.Float(float) => float.toLong
    case Value.Array(items) => items.map(weigh).sum

/** Times nodes whose version is when they were published, in microseconds. */
final class LatencyStore extends Graph:
  private val micros = ArrayBuffer.empty[Long]

  override def apply(batch: Batch): Stale =
    val stale = super.apply(batch)
    val now = MICROS.between(Instant.EPOCH, Instant.now())
    var ended = false
    for node <- batch.nodes do
      if node.id == "last" then ended = true else micros += now - node.version
    if ended then System.err.println(micros.mkString("latencies_us: ", " ", ""))
    stale

object BenchStore:
  def main(arguments: Array[String]): Unit = arguments match
    case Array("typed") => serve(TypedStore(), Options(name = "scala-typed"))
    case Array("latency") => serve(LatencyStore(), Options(name = "scala-latency"))
    case _ =>
      System.err.println("usage: scala-bench-store typed|latency")
      sys.exit(2)
