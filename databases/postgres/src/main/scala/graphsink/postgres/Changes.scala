package graphsink
package postgres

import java.util.Comparator
import scala.collection.mutable

/** A row as a table takes it.
  *
  * @param row
  *   its index in the batch, which a placeholder lacks
  * @param key
  *   in the order of the table's primary key
  */
private final class Change(
    val row: Int,
    val key: Array[String],
    val version: Long,
    val deleted: Boolean,
    val labels: Seq[String],
    val properties: String
):
  def isPlaceholder: Boolean = version < 0

/** A batch's rows, with a placeholder for each other endpoint. They are sorted, so that writers
  * lock them in one order and an index is walked from end to end. Throws [[Rejected]].
  */
private final class Changes(val batch: Batch):
  val edges: Array[Change] = sorted:
    val edges = Array.newBuilder[Change]
    for group <- batch.edgeGroups; i <- 0 until group.size do
      val key = Array(group.fromIds(i), group.edgeType, group.toIds(i), group.ids(i))
      edges += change(Table.Edges, group, i, key, Nil)
    edges.result()

  val nodes: Array[Change] = sorted:
    val nodes = mutable.ArrayBuffer.empty[Change]
    val ids = java.util.HashSet[String](batch.size * 2)
    for group <- batch.nodeGroups; i <- 0 until group.size do
      ids.add(group.ids(i))
      nodes += change(Table.Nodes, group, i, Array(group.ids(i)), group.labels)
    def need(id: String): Unit =
      if ids.add(id) then nodes += Change(-1, Array(id), -1, false, Nil, "{}")
    for group <- batch.edgeGroups do
      group.fromIds.foreach(need)
      group.toIds.foreach(need)
    nodes.toArray

  private def change(table: Table, group: Group, i: Int, key: Array[String], labels: Seq[String]) =
    val json = group.propertiesJson(i)
    Refusals.check(table, key, json)
    Change(group.firstRow + i, key, group.versions(i), group.deleted, labels, Floats.keep(json))

  private def sorted(changes: Array[Change]): Array[Change] =
    val byKey: Comparator[Change] = (a, b) => java.util.Arrays.compare[String](a.key, b.key)
    java.util.Arrays.sort(changes, byKey)
    changes
