package graphsink
package internal

import com.google.protobuf.{CodedInputStream, WireFormat}
import graphsink.v1.{ApplyDeltaRequest as Request, EdgeGroup as Edges, NodeGroup as Nodes}
import io.grpc.MethodDescriptor
import java.io.InputStream
import java.nio.charset.StandardCharsets.UTF_8
import scala.collection.immutable.ArraySeq
import scala.collection.mutable.{ArrayBuffer, ArrayBuilder}

/** An ApplyDeltaRequest. The generated class would decode every text, and a store that keeps or
  * forwards bytes would only encode it again.
  */
private[graphsink] final class BatchRequest private (in: CodedInputStream):
  import BatchRequest.*

  private val ranges = ArrayBuffer.empty[v1.Range]
  private val nodes, edges = ArrayBuffer.empty[Columns]

  eachField(in): (number, tag) =>
    number match
      case Request.RANGES_FIELD_NUMBER => ranges += v1.Range.parseFrom(in.readByteArray())
      case Request.NODES_FIELD_NUMBER => nodes += nested(in)(Columns(in))
      case Request.EDGES_FIELD_NUMBER => edges += nested(in)(Columns(in))
      case _ => in.skipField(tag): Unit

  /** Throws [[Rejected]]. */
  def batch: Batch =
    var rows = 0
    def firstRow(size: Int, otherSizes: Int*): Int =
      if otherSizes.exists(_ != size) then throw Rejected("a group's columns differ in length")
      rows += size
      rows - size

    val nodeGroups = nodes.toVector.map: group =>
      import group.*
      val first = firstRow(ids.size, versions.size, properties.size)
      NodeGroup(first, shape, deleted, ids, versions, properties)
    val edgeGroups = edges.toVector.map: group =>
      import group.*
      val first = firstRow(ids.size, versions.size, properties.size, fromIds.size, toIds.size)
      val edgeType = shape.lastOption.getOrElse("")
      EdgeGroup(first, edgeType, deleted, ids, versions, properties, fromIds, toIds)
    Batch(nodeGroups, edgeGroups, ranges.toVector.map(StoreMessages.range))

private[graphsink] object BatchRequest extends MethodDescriptor.Marshaller[BatchRequest]:
  def parse(stream: InputStream): BatchRequest =
    new BatchRequest(CodedInputStream.newInstance(stream, 64 << 10))

  def stream(request: BatchRequest): InputStream =
    throw UnsupportedOperationException("a store only receives batches")

  /** A group of either kind. Their fields have the same numbers. */
  private final class Columns(in: CodedInputStream):
    private val texts = Array.fill(Edges.TO_IDS_FIELD_NUMBER + 1)(ArrayBuilder.ofRef[Array[Byte]]())
    private val numbers = ArrayBuilder.ofLong()
    var deleted = false

    eachField(in): (number, tag) =>
      val delimited = WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED
      number match
        case Edges.DELETED_FIELD_NUMBER => deleted = in.readBool()
        case Edges.VERSIONS_FIELD_NUMBER if delimited =>
          nested(in)(while !in.isAtEnd do numbers.addOne(in.readInt64()))
        case Edges.VERSIONS_FIELD_NUMBER => numbers.addOne(in.readInt64())
        case _ if delimited && number < texts.length =>
          texts(number).addOne(in.readByteArray()): Unit
        case _ => in.skipField(tag): Unit

    /** The labels, or the type. */
    val shape: List[String] =
      texts(Nodes.LABELS_FIELD_NUMBER).result().toList.map(String(_, UTF_8))
    val versions: IndexedSeq[Long] = ArraySeq.unsafeWrapArray(numbers.result())
    val ids: TextColumn = column(Edges.IDS_FIELD_NUMBER)
    val properties: TextColumn = column(Edges.PROPERTIES_FIELD_NUMBER)
    val fromIds: TextColumn = column(Edges.FROM_IDS_FIELD_NUMBER)
    val toIds: TextColumn = column(Edges.TO_IDS_FIELD_NUMBER)

    private def column(number: Int) = TextColumn(texts(number).result())

  private inline def eachField(in: CodedInputStream)(inline read: (Int, Int) => Unit): Unit =
    var tag = in.readTag()
    while tag != 0 do
      read(WireFormat.getTagFieldNumber(tag), tag)
      tag = in.readTag()

  private inline def nested[A](in: CodedInputStream)(inline read: A): A =
    val outer = in.pushLimit(in.readRawVarint32())
    val result = read
    require(in.getBytesUntilLimit == 0, "the request is cut short")
    in.popLimit(outer)
    result
