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

/** Reports the sum of every version and of the length of every text, and keeps nothing. */
final class WeighingStore(weigh: Batch => Long) extends Store, ReportsStatus:
  @volatile private var weight = 0L

  def apply(batch: Batch): Unit = weight += weigh(batch)
  def status(): Status = Status(detail = weight.toString)

def weighRows(batch: Batch): Long =
  var weight = 0L
  for row <- batch do
    weight += row.version + row.id.length + row.propertiesJson.length
    row match
      case edge: EdgeRow => weight += edge.from.length + edge.to.length
      case _: NodeRow => ()
  weight

def weighColumns(batch: Batch): Long =
  var weight = 0L
  def add(group: Group, more: IndexedSeq[String]*): Unit =
    for version <- group.versions do weight += version
    for column <- Seq(group.ids, group.propertiesJson) ++ more; text <- column do
      weight += text.length
  for group <- batch.nodeGroups do add(group)
  for group <- batch.edgeGroups do add(group, group.fromIds, group.toIds)
  weight

def note(record: Record): Result = Result.Produce(
  Delta.node(record.subject, record.offset, Seq("Note"), Map("bytes" -> record.value.size))
)

object BenchStore:
  def main(arguments: Array[String]): Unit = arguments match
    case Array("typed") => serve(TypedStore(), Options(name = "scala-typed"))
    case Array("latency") => serve(LatencyStore(), Options(name = "scala-latency"))
    case Array("rows") => serve(WeighingStore(weighRows))
    case Array("columns") => serve(WeighingStore(weighColumns))
    case Array("consumer") => serveConsumer(note(_))
    case _ =>
      System.err.println("usage: scala-bench-store typed|latency|rows|columns|consumer")
      sys.exit(2)
