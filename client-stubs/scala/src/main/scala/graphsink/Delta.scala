package graphsink

import graphsink.internal.{DeltaJson, Rules}
import java.nio.charset.StandardCharsets.UTF_8

/** A record to publish: give its key, value and headers to a Kafka producer.
  *
  * @param row
  *   the delta as a store will see it
  */
final class Delta private (val row: Row, subject: Option[String]):
  val key: String = row match
    case _: NodeRow => s"node:${row.id}"
    case _: EdgeRow => s"edge:${row.id}"

  /** One line of JSON. */
  val value: String = DeltaJson.write(row)

  val headers: Seq[(String, String)] = Seq(
    "ce-specversion" -> "1.0",
    "ce-id" -> s"$key@${row.version}",
    "ce-type" -> "ankka.graph-delta.v1",
    "ce-subject" -> subject.fold(row.id)(Rules.id("subject", _)),
    "content-type" -> "application/json"
  )

  def valueBytes: Array[Byte] = value.getBytes(UTF_8)
  override def toString: String = value

/** Each builder throws IllegalArgumentException, naming the cause, for what the sidecar would
  * refuse. `subject` is the id of the entity that the delta came from; by default, the element's.
  */
object Delta:
  def node(
      id: String,
      version: Long,
      labels: Seq[String] = Nil,
      properties: Map[String, Literal] = Map.empty,
      subject: Option[String] = None
  ): Delta =
    val sorted = labels.map(Rules.identifier("label", _)).distinct.sorted
    checked(Node(id, version, sorted, Properties(properties.toSeq*)), subject)

  def edge(
      id: String,
      version: Long,
      edgeType: String,
      from: String,
      to: String,
      properties: Map[String, Literal] = Map.empty,
      subject: Option[String] = None
  ): Delta =
    checked(Edge(id, version, edgeType, from, to, Properties(properties.toSeq*)), subject)

  def nodeTombstone(id: String, version: Long, subject: Option[String] = None): Delta =
    checked(NodeTombstone(id, version), subject)

  def edgeTombstone(
      id: String,
      version: Long,
      edgeType: String,
      from: String,
      to: String,
      subject: Option[String] = None
  ): Delta =
    checked(EdgeTombstone(id, version, edgeType, from, to), subject)

  private def checked(row: Row, subject: Option[String]): Delta =
    Rules.checkIdentity(row)
    val delta = new Delta(row, subject)
    Rules.checkSize(delta.valueBytes.length)
    delta
