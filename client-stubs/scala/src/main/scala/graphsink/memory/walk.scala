package graphsink
package memory

/** Walks breadth first from a node's slot. */
private[graphsink] def walk(contents: Contents, start: Int, query: NeighborsQuery): Neighborhood =
  val sides = query.direction match
    case Direction.Out => Seq(Contents.Out)
    case Direction.In => Seq(Contents.In)
    case Direction.Both => Seq(Contents.Out, Contents.In)
  def wanted(edge: Int) =
    (query.types.isEmpty || query.types(contents.edgeType(edge))) &&
      (query.includeDeleted || contents.edgeIsLive(edge))

  def step(frontier: Vector[Int]) = frontier.iterator
    .flatMap(node => sides.iterator.flatMap(contents.edgesAt(node, _)))
    .filter((edge, _) => wanted(edge))

  val found = breadthFirst(start, query)(step)(identity)
  val nodes = found.nodes.map(contents.nodeRow)
  Neighborhood(nodes, found.edges.map(contents.edgeRow), found.truncated)
