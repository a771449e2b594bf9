package graphsink

import scala.collection.mutable

/** What a walk found, in its order. The nodes lack the starting one. */
private[graphsink] final case class Walked[Node, Edge](
    nodes: Vector[Node],
    edges: Vector[Edge],
    truncated: Boolean
)

/** Keeps to the query's depth and limit. `step` gives the wanted edges at one level's nodes, each
  * with its far end, and may repeat one.
  */
private[graphsink] def breadthFirst[Node, Edge, Key](start: Node, query: NeighborsQuery)(
    step: Vector[Node] => Iterator[(Edge, Node)]
)(key: Edge => Key): Walked[Node, Edge] =
  val nodes = mutable.LinkedHashSet(start)
  val edges = mutable.LinkedHashMap.empty[Key, Edge]
  var frontier = Vector(start)
  var depth = 0
  var truncated = false
  while depth < query.depth && frontier.nonEmpty && !truncated do
    val steps = step(frontier).filterNot((edge, _) => edges.contains(key(edge)))
    frontier = Vector.empty
    while edges.size < query.limit && steps.hasNext do
      val (edge, far) = steps.next()
      edges(key(edge)) = edge
      if nodes.add(far) then frontier :+= far
    truncated = steps.hasNext
    depth += 1
  Walked(nodes.iterator.drop(1).toVector, edges.values.toVector, truncated)
