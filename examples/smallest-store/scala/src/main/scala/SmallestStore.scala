import graphsink.*

@main def smallestStore(): Unit = serve: batch =>
  batch.foreach:
    case node: Node => println(s"node ${node.id} ${node.properties}")
    case edge: Edge => println(s"edge ${edge.from} -${edge.edgeType}-> ${edge.to}")
    case tombstone => println(s"deleted ${tombstone.id}")
