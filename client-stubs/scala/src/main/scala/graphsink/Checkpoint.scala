package graphsink

/** All four fields together identify a checkpoint. */
final case class CheckpointKey(sinkName: String, sinkVersion: Int, sourceId: String, partition: Int)

/** Everything before `position` is in the store. Save it whole, and return it unchanged. */
final case class Checkpoint(key: CheckpointKey, position: Long, sourceName: String, mark: Long)

/** The part of a partition that a batch covers: from `from` up to the checkpoint's position. */
final case class PartitionRange(from: Long, checkpoint: Checkpoint)
