package graphsink
package memory

import scala.collection.mutable

/** Walks breadth first from a node's slot. */
private[graphsink] def walk(contents: Contents, start: Int, query: NeighborsQuery): Neighborhood =
  val sides = query.direction match
    case Direction.Out => Seq(Contents.Out)
    case Direction.In => Seq(Contents.In)
    case Direction.Both => Seq(Contents.Out, Contents.In)
  def wanted(edge: Int) =
    (query.types.isEmpty || query.types(contents.edgeType(edge))) &&
      (query.includeDeleted || contents.edgeIsLive(edge))

  val nodes = mutable.LinkedHashSet(start)
  val edges = mutable.LinkedHashSet.empty[Int]
  var frontier = Vector(start)
  var depth = 0
  var truncated = false
  while depth < query.depth && frontier.nonEmpty && !truncated do
    val steps = frontier.iterator
      .flatMap(node => sides.iterator.flatMap(contents.edgesAt(node, _)))
      .filter((edge, _) => wanted(edge) && !edges(edge))
    frontier = Vector.empty
    while edges.size < query.limit && steps.hasNext do
      val (edge, far) = steps.next()
      edges += edge
      if nodes.add(far) then frontier :+= far
    truncated = steps.hasNext
    depth += 1
  Neighborhood(
    nodes.iterator.drop(1).map(contents.nodeRow).toVector,
    edges.iterator.map(contents.edgeRow).toVector,
    truncated
  )
