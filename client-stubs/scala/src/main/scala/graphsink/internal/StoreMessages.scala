package graphsink
package internal

import scala.jdk.CollectionConverters.*

/** The messages of store.proto, to and from the SDK's types. */
private[graphsink] object StoreMessages:
  def range(message: v1.Range): PartitionRange =
    PartitionRange(message.getFromPosition, checkpoint(message.getCheckpoint))

  def message(report: StoreReport): v1.GraphStoreStatusResponse =
    import report.{options, status}
    val response = v1.GraphStoreStatusResponse.newBuilder
      .setHealth(if status.serving then v1.Health.HEALTH_SERVING else v1.Health.HEALTH_NOT_SERVING)
      .addAllCheckpoints(report.checkpoints.map(message).asJava)
      .setName(options.name)
      .setDetail(status.detail)
      .setSharing(if options.shared then v1.Sharing.SHARING_SHARED else v1.Sharing.SHARING_PRIVATE)
      .setMaxConcurrentCalls(options.maxConcurrentCalls)
      .setPreferredBatchRows(options.batchRows.getOrElse(0))
      .setPreferredBatchBytes(options.batchBytes.getOrElse(0))
    status.nodeCount.foreach(response.setNodeCount)
    status.edgeCount.foreach(response.setEdgeCount)
    response.build

  def report(response: v1.GraphStoreStatusResponse): StoreReport =
    import response.*
    StoreReport(
      Options(
        getName,
        getSharing == v1.Sharing.SHARING_SHARED,
        getMaxConcurrentCalls.max(1),
        Some(getPreferredBatchRows).filter(_ > 0),
        Some(getPreferredBatchBytes).filter(_ > 0)
      ),
      Status(
        getHealth == v1.Health.HEALTH_SERVING,
        getDetail,
        Option.when(hasNodeCount)(getNodeCount),
        Option.when(hasEdgeCount)(getEdgeCount)
      ),
      getCheckpointsList.asScala.toVector.map(checkpoint)
    )

  def message(checkpoint: Checkpoint): v1.Checkpoint =
    val key = v1.CheckpointKey.newBuilder
      .setSinkName(checkpoint.key.sinkName)
      .setSinkVersion(checkpoint.key.sinkVersion)
      .setSourceId(checkpoint.key.sourceId)
      .setPartition(checkpoint.key.partition)
    v1.Checkpoint.newBuilder
      .setKey(key)
      .setPosition(checkpoint.position)
      .setSourceName(checkpoint.sourceName)
      .setMark(checkpoint.mark)
      .build

  private def checkpoint(message: v1.Checkpoint): Checkpoint =
    val key = message.getKey
    Checkpoint(
      CheckpointKey(key.getSinkName, key.getSinkVersion, key.getSourceId, key.getPartition),
      message.getPosition,
      message.getSourceName,
      message.getMark
    )
