package graphsink
package memory

import graphsink.internal.Rules
import graphsink.internal.TextColumn.utf8
import graphsink.memory.Table.Absent
import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.UTF_8
import scala.collection.mutable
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

  // The first edge with an id has that id as its key, so a query by id needs no index of its own.
  // Any later one, a twin, has its identity as its key, and is listed under the first.
  private val twins = mutable.LongMap.empty[Vector[Int]]
  private val isTwin = mutable.BitSet.empty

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
      val slots = edges.findOrAdd(keysOf(ids, first))
      for i <- slots.indices do
        if isAnother(slots(i), kind, from(i), to(i)) then
          slots(i) = twinOrNew(slots(i), twinKey(group.ids(first + i), kind, from(i), to(i)))
        if edges.link(slots(i), Out) == Absent then
          attach(slots(i), Out, from(i))
          attach(slots(i), In, to(i))
      update(edges, slots, group, properties, first, kind, stale)

  private def nodesOrPlaceholders(ids: Array[Array[Byte]], first: Int): Array[Int] =
    nodes.findOrAdd(keysOf(ids, first))

  // An edge that is new has no ends yet.
  private def isAnother(edge: Int, kind: Int, from: Int, to: Int): Boolean =
    edges.link(edge, Out) != Absent &&
      (edges.link(edge, Out) != from || edges.link(edge, In) != to || edges.shape(edge) != kind)

  private def twinOrNew(first: Int, key: Array[Byte]): Int =
    val twin = edges.findOrAdd(Array(key))(0)
    if isTwin.add(twin) then twins(first) = twins.getOrElse(first, Vector.empty) :+ twin
    twin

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
      edge <- firstEdge(key.id)
        .filterNot(isAnother(_, kind, from, to))
        .orElse(find(edges, key.id, twinKey(key.id, kind, from, to)))
    yield edge

  def edgesWithId(id: String): Seq[Int] =
    firstEdge(id).toSeq.flatMap(first => first +: twins.getOrElse(first, Vector.empty))

  private def firstEdge(id: String): Option[Int] = find(edges, id, id.getBytes(UTF_8))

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
  private def edgeId(edge: Int): String =
    edges.keyText(edge, if isTwin(edge) then TwinKeyPrefixBytes else 0)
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

  private def keysOf(ids: Array[Array[Byte]], first: Int): Array[Array[Byte]] =
    ids.slice(first, first + RowsAtATime)

  private final val TwinKeyPrefixBytes = 13

  // No id equals it, because UTF-8 never has its first byte.
  private def twinKey(id: String, kind: Int, from: Int, to: Int): Array[Byte] =
    val text = id.getBytes(UTF_8)
    val key = ByteBuffer.allocate(TwinKeyPrefixBytes + text.length)
    key.put(0xff.toByte).putInt(kind).putInt(from).putInt(to).put(text).array
