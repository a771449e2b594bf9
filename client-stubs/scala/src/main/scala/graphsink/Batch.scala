package graphsink

import scala.collection.immutable

/** At most one row for each element. It iterates as rows, nodes first, and a row's place in that
  * order is its index in [[Stale]]. To write in bulk, read the groups' columns instead.
  *
  * @param ranges
  *   one for each partition in the batch; none if the source cannot be read again
  */
final class Batch private[graphsink] (
    val nodeGroups: Seq[NodeGroup],
    val edgeGroups: Seq[EdgeGroup],
    val ranges: Seq[PartitionRange]
) extends immutable.Iterable[Row]:
  override val knownSize: Int = nodeGroups.map(_.size).sum + edgeGroups.map(_.size).sum

  def iterator: Iterator[Row] = nodes ++ edges
  def nodes: Iterator[NodeRow] = nodeGroups.iterator.flatMap(_.rows)
  def edges: Iterator[EdgeRow] = edgeGroups.iterator.flatMap(_.rows)

  /** Where the batch ends. Save each with the rows, unless the saved one has a higher position. */
  def checkpoints: Seq[Checkpoint] = ranges.map(_.checkpoint)

  /** Those of [[checkpoints]] that should replace what is saved. */
  def checkpointsAfter(saved: Iterable[Checkpoint]): Seq[Checkpoint] =
    val position = positions(saved)
    checkpoints.filter(checkpoint => checkpoint.position >= position(checkpoint.key))

  /** Throws [[Behind]] if the batch starts after what is saved. Call it before writing anything.
    * Only the saved checkpoints with this batch's keys are needed.
    */
  def check(saved: Iterable[Checkpoint]): Unit =
    val position = positions(saved)
    for PartitionRange(from, Checkpoint(key, _, source, _)) <- ranges if position(key) < from do
      throw Behind(
        s"the store has $source partition ${key.partition} up to ${position(key)}, " +
          s"but the batch starts at $from"
      )

  private def positions(saved: Iterable[Checkpoint]): Map[CheckpointKey, Long] =
    saved.iterator.map(checkpoint => checkpoint.key -> checkpoint.position).toMap
      .withDefaultValue(0L)

  override protected def className: String = "Batch"

/** Rows of one shape, as columns of equal length. */
sealed trait Group:
  /** The index in the batch of the group's first row. */
  def firstRow: Int

  /** Whether the rows are tombstones. */
  def deleted: Boolean
  def ids: IndexedSeq[String]
  def versions: IndexedSeq[Long]
  def propertiesJson: IndexedSeq[String]
  def rows: Iterator[Row]
  final def size: Int = ids.size

/** Nodes that share their labels and deleted mark. */
final case class NodeGroup(
    firstRow: Int,
    labels: Seq[String],
    deleted: Boolean,
    ids: IndexedSeq[String],
    versions: IndexedSeq[Long],
    propertiesJson: IndexedSeq[String]
) extends Group:
  def rows: Iterator[NodeRow] =
    Iterator.tabulate(size)(i => NodeRow(ids(i), versions(i), deleted, labels, propertiesJson(i)))

/** Edges that share their type and deleted mark. */
final case class EdgeGroup(
    firstRow: Int,
    edgeType: String,
    deleted: Boolean,
    ids: IndexedSeq[String],
    versions: IndexedSeq[Long],
    propertiesJson: IndexedSeq[String],
    fromIds: IndexedSeq[String],
    toIds: IndexedSeq[String]
) extends Group:
  def rows: Iterator[EdgeRow] = Iterator.tabulate(size): i =>
    val key = EdgeKey(ids(i), edgeType, fromIds(i), toIds(i))
    EdgeRow(key, versions(i), deleted, propertiesJson(i))
