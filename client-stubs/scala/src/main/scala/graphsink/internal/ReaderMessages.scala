package graphsink
package internal

import scala.jdk.CollectionConverters.*

/** The messages of reader.proto, to and from the SDK's types. */
private[graphsink] object ReaderMessages:
  def query(request: v1.GetRequest): GetQuery =
    val (bare, whole) = request.getEdgesList.asScala.toVector
      .map(key => EdgeKey(key.getId, key.getType, key.getFromId, key.getToId))
      .partition(key => key == bareKey(key.id))
    val nodeIds = request.getNodeIdsList.asScala.toVector
    GetQuery(nodeIds, whole, bare.map(_.id), request.getIncludeDeleted)

  def query(request: v1.NeighborsRequest): NeighborsQuery =
    import request.*
    if getDepth < 0 || getLimit < 0 then throw Rejected("depth and limit must not be negative")
    val direction = getDirection match
      case v1.Direction.DIRECTION_OUT => Direction.Out
      case v1.Direction.DIRECTION_IN => Direction.In
      case _ => Direction.Both
    NeighborsQuery(
      getNodeId,
      direction,
      getTypesList.asScala.toSet,
      if getDepth == 0 then NeighborsQuery.DefaultDepth else getDepth,
      if getLimit == 0 then NeighborsQuery.DefaultLimit else getLimit,
      getIncludeDeleted
    )

  def query(request: v1.ScanRequest): ScanQuery =
    import request.*
    ScanQuery(getLabelsList.asScala.toSet, getTypesList.asScala.toSet, getIncludeDeleted)

  def message(query: GetQuery): v1.GetRequest =
    val request = v1.GetRequest.newBuilder.addAllNodeIds(query.nodeIds.asJava)
    for key <- query.edges ++ query.edgeIds.map(bareKey) do request.addEdges(message(key))
    request.setIncludeDeleted(query.includeDeleted).build

  def message(key: EdgeKey): v1.EdgeKey =
    import key.*
    v1.EdgeKey.newBuilder.setId(id).setType(edgeType).setFromId(from).setToId(to).build

  def message(query: NeighborsQuery): v1.NeighborsRequest =
    val direction = query.direction match
      case Direction.Out => v1.Direction.DIRECTION_OUT
      case Direction.In => v1.Direction.DIRECTION_IN
      case Direction.Both => v1.Direction.DIRECTION_BOTH
    v1.NeighborsRequest.newBuilder
      .setNodeId(query.nodeId)
      .setDirection(direction)
      .addAllTypes(query.types.asJava)
      .setDepth(query.depth)
      .setLimit(query.limit)
      .setIncludeDeleted(query.includeDeleted)
      .build

  def message(query: ScanQuery): v1.ScanRequest =
    v1.ScanRequest.newBuilder
      .addAllLabels(query.labels.asJava)
      .addAllTypes(query.types.asJava)
      .setIncludeDeleted(query.includeDeleted)
      .build

  def message(found: Elements): v1.GetResponse =
    v1.GetResponse.newBuilder
      .addAllNodes(found.nodes.map(message).asJava)
      .addAllEdges(found.edges.map(message).asJava)
      .build

  def message(found: Neighborhood): v1.NeighborsResponse =
    v1.NeighborsResponse.newBuilder
      .addAllNodes(found.nodes.map(message).asJava)
      .addAllEdges(found.edges.map(message).asJava)
      .setTruncated(found.truncated)
      .build

  def message(node: NodeRow): v1.Node =
    v1.Node.newBuilder
      .setId(node.id)
      .setVersion(node.version)
      .setDeleted(node.deleted)
      .addAllLabels(node.labels.sorted.asJava)
      .setProperties(node.propertiesJson)
      .build

  def message(edge: EdgeRow): v1.Edge =
    v1.Edge.newBuilder
      .setId(edge.id)
      .setVersion(edge.version)
      .setDeleted(edge.deleted)
      .setType(edge.edgeType)
      .setFromId(edge.from)
      .setToId(edge.to)
      .setProperties(edge.propertiesJson)
      .build

  def nodes(messages: java.util.List[v1.Node]): Seq[NodeRow] = messages.asScala.toVector.map(row)
  def edges(messages: java.util.List[v1.Edge]): Seq[EdgeRow] = messages.asScala.toVector.map(row)

  def row(node: v1.Node): NodeRow =
    import node.*
    NodeRow(getId, getVersion, getDeleted, getLabelsList.asScala.toList, getProperties)

  def row(edge: v1.Edge): EdgeRow =
    import edge.*
    EdgeRow(EdgeKey(getId, getType, getFromId, getToId), getVersion, getDeleted, getProperties)

  private def bareKey(id: String) = EdgeKey(id, "", "", "")
