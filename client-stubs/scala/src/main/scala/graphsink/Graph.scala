package graphsink

import graphsink.memory.{Contents, Table, walk}
import java.util.concurrent.locks.{Lock, ReentrantReadWriteLock}
import scala.collection.immutable.ArraySeq

/** An in-memory graph that keeps the contract's rules. Serve it, and query it from any thread.
  *
  * Queries leave out deleted elements, and edges with a deleted endpoint, unless asked for them.
  * To act on batches as well, override `apply` and call `super.apply`.
  */
open class Graph extends Store, ReportsStatus, Reader:
  private val contents = Contents()
  private val lock = ReentrantReadWriteLock(true)

  def apply(batch: Batch): Stale =
    Stale(ArraySeq.unsafeWrapArray(holding(lock.writeLock)(contents(batch))))

  def status(): Status =
    Status(nodeCount = Some(contents.nodes.size), edgeCount = Some(contents.edges.size))

  final def node(id: String, includeDeleted: Boolean = false): Option[NodeRow] =
    reading(findNode(id, includeDeleted).map(contents.nodeRow))

  final def edge(key: EdgeKey, includeDeleted: Boolean = false): Option[EdgeRow] = reading:
    contents.findEdge(key).filter(edgeShows(_, includeDeleted)).map(contents.edgeRow)

  /** The nodes with any of the labels, or all of them. It looks at every node. */
  final def nodes(labels: String*): Iterator[NodeRow] = scanNodes(labels.toSet, false)

  /** The edges of any of the types, or all of them. It looks at every edge. */
  final def edges(types: String*): Iterator[EdgeRow] = scanEdges(types.toSet, false)

  final def neighbors(query: NeighborsQuery): Option[Neighborhood] =
    reading(findNode(query.nodeId, query.includeDeleted).map(walk(contents, _, query)))

  final def get(query: GetQuery): Elements =
    import query.includeDeleted
    def withId(id: String) = reading:
      contents.edgesWithId(id).filter(edgeShows(_, includeDeleted)).map(contents.edgeRow)
    Elements(
      query.nodeIds.flatMap(node(_, includeDeleted)),
      query.edges.flatMap(edge(_, includeDeleted)) ++ query.edgeIds.distinct.flatMap(withId)
    )

  final def scan(query: ScanQuery)(emit: Row => Unit): Unit =
    if query.wantsNodes then scanNodes(query.labels, query.includeDeleted).foreach(emit)
    if query.wantsEdges then scanEdges(query.types, query.includeDeleted).foreach(emit)

  private def findNode(id: String, includeDeleted: Boolean): Option[Int] =
    contents.findNode(id).filter(includeDeleted || contents.nodeIsLive(_))

  private def scanNodes(labels: Set[String], includeDeleted: Boolean): Iterator[NodeRow] =
    rows(contents.nodes, contents.nodeRow): node =>
      (includeDeleted || contents.nodeIsLive(node)) &&
        (labels.isEmpty || contents.labels(node).exists(labels))

  private def scanEdges(types: Set[String], includeDeleted: Boolean): Iterator[EdgeRow] =
    rows(contents.edges, contents.edgeRow): edge =>
      (types.isEmpty || types(contents.edgeType(edge))) && edgeShows(edge, includeDeleted)

  private def edgeShows(edge: Int, includeDeleted: Boolean): Boolean =
    includeDeleted || contents.edgeIsLive(edge)

  // A few slots at a time, so that a slow consumer never keeps deltas waiting.
  private def rows[A](table: Table, row: Int => A)(wanted: Int => Boolean): Iterator[A] =
    (0 until table.size).grouped(1024).flatMap(slots => reading(slots.filter(wanted).map(row)))

  private def reading[A](body: => A): A = holding(lock.readLock)(body)

  private def holding[A](lock: Lock)(body: => A): A =
    lock.lock()
    try body
    finally lock.unlock()
