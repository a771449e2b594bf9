package graphsink

import graphsink.internal.*
import scala.concurrent.duration.*
import scala.jdk.CollectionConverters.*

/** Talks to a sidecar. It is thread-safe and never retries. A failed call throws [[CallFailed]].
  *
  * @param address
  *   the sidecar's `--listen`; by default GRAPHSINK_ADDRESS, or else 127.0.0.1:7626
  * @param timeout
  *   for each call other than the waits, `watch`, `tail` and `scan`
  */
final class Client(
    address: String = Variable.Sidecar.value.getOrElse(":7626"),
    timeout: FiniteDuration = 30.seconds,
    security: ClientSecurity = ClientSecurity()
) extends AutoCloseable:
  import ReaderMessages.{edges, message, nodes}

  private val connection = Connection(Address.parse(address), security)
  private val sink = v1.SinkGrpc.newBlockingStub(connection.channel)
  private val reader = v1.GraphReaderGrpc.newBlockingStub(connection.channel)
  import connection.{call, feed}

  def status(): SinkStatus = call:
    SinkMessages.status(timed(sink).status(v1.SinkStatusRequest.getDefaultInstance))

  /** The status now, and again at each interval until the sidecar stops. */
  def watch(interval: FiniteDuration = 1.second): Feed[SinkStatus] = feed:
    val request = v1.WatchStatusRequest.newBuilder.setInterval(SinkRequests.duration(interval))
    sink.watchStatus(request.build).asScala.map(answer => SinkMessages.status(answer.getStatus))

  def get(query: GetQuery): Elements = call:
    val found = timed(reader).get(message(query))
    Elements(nodes(found.getNodesList), edges(found.getEdgesList))

  /** None if the node is absent or left out. */
  def neighbors(query: NeighborsQuery): Option[Neighborhood] =
    try
      val found = call(timed(reader).neighbors(message(query)))
      Some(Neighborhood(nodes(found.getNodesList), edges(found.getEdgesList), found.getTruncated))
    catch case _: CallFailed.NotFound => None

  def scan(query: ScanQuery = ScanQuery()): Feed[Row] = feed:
    val pages = reader.scan(message(query)).asScala
    pages.flatMap(page => nodes(page.getNodesList) ++ edges(page.getEdgesList))

  /** Returns once all that was published before the call is applied. As for the other waits,
    * [[CallFailed.TimedOut]] says what is in the way.
    */
  def waitForAll(limit: FiniteDuration = 1.minute): Unit = await(v1.WaitRequest.newBuilder, limit)

  def waitForRecord(record: RecordPosition, limit: FiniteDuration = 1.minute): Unit =
    await(v1.WaitRequest.newBuilder.setRecord(SinkRequests.position(record)), limit)

  /** Returns once the node is at this version or a higher one, deleted or not. */
  def waitForNode(id: String, version: Long, limit: FiniteDuration = 1.minute): Unit =
    val element = v1.ElementVersion.newBuilder.setNodeId(id).setVersion(version)
    await(v1.WaitRequest.newBuilder.setElement(element), limit)

  /** Returns once the edge is at this version or a higher one, deleted or not. */
  def waitForEdge(key: EdgeKey, version: Long, limit: FiniteDuration = 1.minute): Unit =
    val element = v1.ElementVersion.newBuilder.setEdge(message(key)).setVersion(version)
    await(v1.WaitRequest.newBuilder.setElement(element), limit)

  /** Pushes deltas or events to a sidecar that runs with `--push`. Returns how many deltas they
    * gave, once the store has them all.
    */
  def ingest(records: (Delta | Message)*): Long = ingestAs("", records*)

  /** As `ingest`, with a topic, which chooses the mapping's rules. */
  def ingestAs(topic: String, records: (Delta | Message)*): Long =
    val request = SinkRequests.ingest(topic, records)
    call(timed(sink).ingest(request)).getDeltas

  /** Blocks until the watch has begun, and then gives what the sidecar applies and refuses. */
  def tail(refusedOnly: Boolean = false): Feed[TailEvent] = feed:
    val answers = sink.tail(v1.TailRequest.newBuilder.setRefusedOnly(refusedOnly).build).asScala
    answers.nextOption() // The first is empty.
    answers.flatMap(SinkMessages.events)

  /** Passes the record that a partition is held on, until the sidecar stops. */
  def skip(record: RecordPosition): Skipped = call:
    val request = v1.SkipRequest.newBuilder.setRecord(SinkRequests.position(record))
    SinkMessages.skipped(timed(sink).skip(request.build))

  /** Has the sidecar send its store nothing more, and returns once the calls under way end. */
  def pause(): Unit = call(timed(sink).pause(v1.PauseRequest.getDefaultInstance)): Unit

  def resume(): Unit = call(timed(sink).resume(v1.ResumeRequest.getDefaultInstance)): Unit

  def close(): Unit = connection.channel.shutdownNow(): Unit

  private def await(goal: v1.WaitRequest.Builder, limit: FiniteDuration): Unit =
    require(limit > Duration.Zero, "a wait's limit must be above zero")
    val request = goal.setTimeout(SinkRequests.duration(limit)).build
    // The call outlasts the wait, so that the sidecar's reason arrives.
    val stub = sink.withDeadlineAfter(limit.toMillis + timeout.toMillis, MILLISECONDS)
    call(stub.wait(request)): Unit

  private def timed[S <: io.grpc.stub.AbstractStub[S]](stub: S): S =
    stub.withDeadlineAfter(timeout.toNanos, NANOSECONDS)

/** Answers as they arrive. Close it, from any thread, to stop before the end. */
trait Feed[+A] extends Iterator[A], AutoCloseable:
  def close(): Unit
