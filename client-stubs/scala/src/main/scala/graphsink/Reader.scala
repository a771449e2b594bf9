package graphsink

/** Queries on a store, which `graphsink get`, `export` and `conformance` need.
  *
  * They run on several threads, also while `apply` does. Unless a query sets `includeDeleted`,
  * leave out deleted elements and every edge that has a deleted endpoint.
  */
trait Reader:
  /** Looks elements up, and leaves out those that are absent. */
  def get(query: GetQuery): Elements

  /** Walks breadth first. None if the starting node is absent or left out. */
  def neighbors(query: NeighborsQuery): Option[Neighborhood]

  /** Calls `emit` once for each element, in any order. The SDK makes the pages. `emit` blocks while
    * the caller is slow and throws once it has gone, so hold a cursor with `Using`.
    */
  def scan(query: ScanQuery)(emit: Row => Unit): Unit

/** @param edgeIds
  *   each names every edge with that id, which a store may have to search for
  */
final case class GetQuery(
    nodeIds: Seq[String] = Nil,
    edges: Seq[EdgeKey] = Nil,
    edgeIds: Seq[String] = Nil,
    includeDeleted: Boolean = false
)

final case class Elements(nodes: Seq[NodeRow], edges: Seq[EdgeRow])

enum Direction:
  case Out, In, Both

/** @param types
  *   the edge types to follow; empty means all
  * @param limit
  *   the most edges to return
  */
final case class NeighborsQuery(
    nodeId: String,
    direction: Direction = Direction.Both,
    types: Set[String] = Set.empty,
    depth: Int = NeighborsQuery.DefaultDepth,
    limit: Int = NeighborsQuery.DefaultLimit,
    includeDeleted: Boolean = false
):
  require(depth > 0 && limit > 0, "depth and limit must be 1 or more")

object NeighborsQuery:
  final val DefaultDepth = 1
  final val DefaultLimit = 1000

/** Each node that was reached, nearest first and without the start, and each edge that was
  * followed. `truncated` says whether the limit left something out.
  */
final case class Neighborhood(nodes: Seq[NodeRow], edges: Seq[EdgeRow], truncated: Boolean)

/** The nodes that have any of the labels and the edges that have any of the types. With neither,
  * everything.
  */
final case class ScanQuery(
    labels: Set[String] = Set.empty,
    types: Set[String] = Set.empty,
    includeDeleted: Boolean = false
):
  def wantsNodes: Boolean = labels.nonEmpty || types.isEmpty
  def wantsEdges: Boolean = types.nonEmpty || labels.isEmpty
