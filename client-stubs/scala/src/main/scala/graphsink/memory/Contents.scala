package graphsink
package memory

import graphsink.internal.Rules
import graphsink.internal.TextColumn.utf8
import graphsink.memory.Table.Absent
import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.UTF_8
import scala.collection.mutable.ArrayBuilder

/** What a [[Graph]] holds, and the contract's rules for changing it. Elements are named by their
  * slots. Not thread-safe.
  */
private[graphsink] final class Contents:
  import Contents.*

  // A node's edges are two lists that run through the edges, so adding to a hub costs no more.
  val nodes = Table(links = 2)
  val edges = Table(links = 4)
  private val labelSets = Numbering[Seq[String]](Nil)
  private val types = Numbering("")

  /** Returns the indexes of the stale rows. */
  def apply(batch: Batch): Array[Int] =
    val stale = ArrayBuilder.ofInt()
    batch.nodeGroups.foreach(applyNodes(_, stale))
    batch.edgeGroups.foreach(applyEdges(_, stale))
    nodes.publish()
    edges.publish()
    stale.result()

  private def applyNodes(group: NodeGroup, stale: ArrayBuilder.ofInt): Unit =
    val labels = labelSets.findOrAdd(group.labels)
    val (ids, properties) = (utf8(group.ids), utf8(group.propertiesJson))
    for first <- 0 until group.size by RowsAtATime do
      update(nodes, nodesOrPlaceholders(ids, first), group, properties, first, labels, stale)

  private def applyEdges(group: EdgeGroup, stale: ArrayBuilder.ofInt): Unit =
    val kind = types.findOrAdd(group.edgeType)
    val (ids, properties) = (utf8(group.ids), utf8(group.propertiesJson))
    val (fromIds, toIds) = (utf8(group.fromIds), utf8(group.toIds))
    for first <- 0 until group.size by RowsAtATime do
      val from = nodesOrPlaceholders(fromIds, first)
      val to = nodesOrPlaceholders(toIds, first)
      val keys = new Array[Array[Byte]](from.length)
      for i <- keys.indices do keys(i) = edgeKey(ids(first + i), kind, from(i), to(i))
      val slots = edges.findOrAdd(keys)
      for i <- slots.indices do
        if edges.link(slots(i), Out) == Absent then
          attach(slots(i), Out, from(i))
          attach(slots(i), In, to(i))
      update(edges, slots, group, properties, first, kind, stale)

  private def nodesOrPlaceholders(ids: Array[Array[Byte]], first: Int): Array[Int] =
    nodes.findOrAdd(ids.slice(first, first + RowsAtATime))

  private def update(
      table: Table,
      slots: Array[Int],
      group: Group,
      properties: Array[Array[Byte]],
      first: Int,
      shape: Int,
      stale: ArrayBuilder.ofInt
  ): Unit =
    import group.{deleted, firstRow, versions}
    table.prefetchProperties(slots)
    for row <- first until first + slots.length do
      if !table.update(slots(row - first), versions(row), shape, deleted, properties(row)) then
        stale.addOne(firstRow + row): Unit

  private def attach(edge: Int, side: Int, node: Int): Unit =
    edges.setLink(edge, side, node)
    edges.setLink(edge, Next + side, nodes.link(node, side))
    nodes.setLink(node, side, edge)

  def findNode(id: String): Option[Int] = find(nodes, id, id.getBytes(UTF_8))

  def findEdge(key: EdgeKey): Option[Int] =
    for
      kind <- types.find(key.edgeType)
      from <- findNode(key.from)
      to <- findNode(key.to)
      edge <- find(edges, key.id, edgeKey(key.id.getBytes(UTF_8), kind, from, to))
    yield edge

  // A lone surrogate is encoded as '?', and would find another element.
  private def find(table: Table, id: String, key: Array[Byte]): Option[Int] =
    Some(table.find(key)).filter(_ != Absent && Rules.isUnicode(id))

  /** The edges that leave (`Out`) or enter (`In`) a node, each with the node at its far end. */
  def edgesAt(node: Int, side: Int): Iterator[(Int, Int)] =
    Iterator
      .iterate(nodes.link(node, side))(edges.link(_, Next + side))
      .takeWhile(_ != Absent)
      .map(edge => (edge, edges.link(edge, Out + In - side)))

  def nodeIsLive(node: Int): Boolean = !nodes.deleted(node)

  def edgeIsLive(edge: Int): Boolean =
    !edges.deleted(edge) && nodeIsLive(edges.link(edge, Out)) && nodeIsLive(edges.link(edge, In))

  def labels(node: Int): Seq[String] = labelSets(nodes.shape(node))
  def edgeType(edge: Int): String = types(edges.shape(edge))
  def edgeId(edge: Int): String = edges.keyText(edge, EdgeKeyPrefixBytes)
  private def nodeId(node: Int): String = nodes.keyText(node, 0)

  def nodeRow(node: Int): NodeRow =
    import nodes.*
    NodeRow(nodeId(node), version(node), deleted(node), labels(node), propertiesJson(node))

  def edgeRow(edge: Int): EdgeRow =
    import edges.*
    val key = EdgeKey(edgeId(edge), edgeType(edge), nodeId(link(edge, Out)), nodeId(link(edge, In)))
    EdgeRow(key, version(edge), deleted(edge), propertiesJson(edge))

private[graphsink] object Contents:
  // A node's link Out is the first edge that leaves it. An edge's link Out is the node that it
  // leaves, and Next + Out is the next edge that leaves that node. Likewise for In.
  final val Out = 0
  final val In = 1
  private final val Next = 2

  // Enough for their cache misses to overlap, and few enough to stay in the cache.
  private final val RowsAtATime = 128

  private final val EdgeKeyPrefixBytes = 12

  private def edgeKey(id: Array[Byte], kind: Int, from: Int, to: Int): Array[Byte] =
    val key = ByteBuffer.allocate(EdgeKeyPrefixBytes + id.length)
    key.putInt(kind).putInt(from).putInt(to).put(id).array
