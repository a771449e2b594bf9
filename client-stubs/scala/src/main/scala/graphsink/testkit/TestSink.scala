package graphsink
package testkit

import graphsink.internal.Host
import scala.collection.mutable

/** Hands deltas to a store as the sidecar would, with no sidecar, broker or socket. What the store
  * throws comes straight out.
  */
final class TestSink(store: Store):
  private val host = Host(store)
  private val key = CheckpointKey("test", 1, "test", 0)

  // A store with its own checkpoints is resumed, as after a restart.
  private var position = checkpoints.find(_.key == key).fold(0L)(_.position)

  /** Sends the deltas as the next batch of one partition, and returns the rows that the store
    * called stale.
    */
  def send(deltas: Delta*): Seq[Row] =
    val end = position + deltas.size
    val range = PartitionRange(position, Checkpoint(key, end, "test", 0))
    val batch = TestSink.batch(deltas, Seq(range))
    val stale = host(batch)
    position = end
    stale.map(batch.toVector)

  /** What the sidecar would be told. */
  def status: Status = host.report()._1
  def checkpoints: Seq[Checkpoint] = host.checkpoints()

object TestSink:
  /** Merges deltas to one row an element (the highest version, and the first of a tie), and groups
    * the rows.
    */
  def batch(deltas: Seq[Delta], ranges: Seq[PartitionRange] = Nil): Batch =
    val rows = deltas.map(_.row)
    val nodes = grouped(rows.collect { case node: NodeRow => node })(_.id).map(_.maxBy(_.version))
    val edges = grouped(rows.collect { case edge: EdgeRow => edge })(_.key).map(_.maxBy(_.version))
    var count = 0
    def firstRow(group: Seq[Row]): Int =
      count += group.size
      count - group.size

    val nodeGroups = grouped(nodes)(node => (node.labels, node.deleted)).map: group =>
      NodeGroup(
        firstRow(group),
        group.head.labels,
        group.head.deleted,
        group.map(_.id),
        group.map(_.version),
        group.map(_.propertiesJson)
      )
    val edgeGroups = grouped(edges)(edge => (edge.edgeType, edge.deleted)).map: group =>
      EdgeGroup(
        firstRow(group),
        group.head.edgeType,
        group.head.deleted,
        group.map(_.id),
        group.map(_.version),
        group.map(_.propertiesJson),
        group.map(_.from),
        group.map(_.to)
      )
    Batch(nodeGroups, edgeGroups, ranges)

  // As groupBy, but in the order of first appearance.
  private def grouped[A, K](items: Seq[A])(key: A => K): Vector[Vector[A]] =
    val groups = mutable.LinkedHashMap.empty[K, Vector[A]]
    for item <- items do groups(key(item)) = groups.getOrElse(key(item), Vector.empty) :+ item
    groups.values.toVector
