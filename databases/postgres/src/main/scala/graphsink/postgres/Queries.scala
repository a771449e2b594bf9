package graphsink
package postgres

import java.sql.ResultSet
import scala.collection.immutable.ArraySeq

/** The reader's queries. Text with a NUL names nothing here, so it is never sent. */
private object Queries:
  private val NodeColumns = "id, version, deleted, labels, properties"
  private val EdgeColumns = "id, type, from_id, to_id, version, deleted, properties"

  def get(tx: Transaction, query: GetQuery): Elements =
    val visible = edgeIsVisible(query.includeDeleted)
    val keys = query.edges.distinct.toArray.filterNot: key =>
      Seq(key.id, key.edgeType, key.from, key.to).exists(Refusals.hasNul)
    val byKey = tx.query(
      s"""SELECT found.* FROM unnest(?, ?, ?, ?) sought (a, b, c, d), LATERAL (
         |  SELECT $EdgeColumns FROM edges
         |  WHERE (from_id, type, to_id, id) = (a, b, c, d) AND $visible OFFSET 0
         |) found""".stripMargin,
      keys.map(_.from),
      keys.map(_.edgeType),
      keys.map(_.to),
      keys.map(_.id)
    )(edge)
    val search = s"SELECT $EdgeColumns FROM edges WHERE id = ANY (?) AND $visible"
    val byId = if query.edgeIds.isEmpty then Nil else tx.query(search, texts(query.edgeIds))(edge)
    Elements(nodes(tx, query.nodeIds, query.includeDeleted), byKey ++ byId)

  def neighbors(tx: Transaction, query: NeighborsQuery): Option[Neighborhood] =
    nodes(tx, Seq(query.nodeId), query.includeDeleted).headOption.map: _ =>
      def step(frontier: Vector[String]) =
        for side <- sides(query.direction).iterator; edge <- edgesAt(tx, frontier, side, query)
        yield (edge, if side == "from_id" then edge.to else edge.from)
      val found = breadthFirst(query.nodeId, query)(step)(_.key)
      Neighborhood(nodes(tx, found.nodes, true), found.edges, found.truncated)

  def scan(tx: Transaction, query: ScanQuery, emit: Row => Unit): Unit =
    def send(row: Row): Int =
      emit(row)
      row.propertiesJson.length
    if query.wantsNodes then
      tx.stream(
        s"SELECT $NodeColumns FROM nodes WHERE (? OR labels && ?) AND (? OR NOT deleted)",
        query.labels.isEmpty,
        texts(query.labels),
        query.includeDeleted
      )(row => send(node(row)))
    if query.wantsEdges then
      tx.stream(
        s"""SELECT $EdgeColumns FROM edges
           |WHERE (? OR type = ANY (?)) AND ${edgeIsVisible(query.includeDeleted)}""".stripMargin,
        query.types.isEmpty,
        texts(query.types)
      )(row => send(edge(row)))

  /** In the order of `ids`. */
  private def nodes(tx: Transaction, ids: Seq[String], includeDeleted: Boolean): Seq[NodeRow] =
    tx.query(
      s"""SELECT found.* FROM unnest(?) WITH ORDINALITY sought (node), LATERAL (
         |  SELECT $NodeColumns FROM nodes WHERE id = node AND (? OR NOT deleted) OFFSET 0
         |) found ORDER BY ordinality""".stripMargin,
      texts(ids),
      includeDeleted
    )(node)

  private def sides(direction: Direction): Seq[String] = direction match
    case Direction.Out => Seq("from_id")
    case Direction.In => Seq("to_id")
    case Direction.Both => Seq("from_id", "to_id")

  // One more than the limit shows whether it was passed, however many were followed already.
  private def edgesAt(tx: Transaction, ids: Seq[String], side: String, query: NeighborsQuery) =
    val ofType = Option.when(query.types.nonEmpty)(texts(query.types))
    tx.query(
      s"""SELECT found.* FROM unnest(?) frontier (node), LATERAL (
         |  SELECT $EdgeColumns FROM edges
         |  WHERE $side = node ${ofType.fold("")(_ => "AND type = ANY (?)")}
         |    AND ${edgeIsVisible(query.includeDeleted)} OFFSET 0
         |) found LIMIT ?""".stripMargin,
      (Seq[Any](texts(ids)) ++ ofType :+ (query.limit + 1L))*
    )(edge)

  private def edgeIsVisible(includeDeleted: Boolean): String =
    def live(end: String) = s"(SELECT n.deleted FROM nodes n WHERE n.id = $end) IS NOT TRUE"
    if includeDeleted then "true" else s"NOT deleted AND ${live("from_id")} AND ${live("to_id")}"

  private def texts(values: Iterable[String]): Array[String] =
    values.iterator.filterNot(Refusals.hasNul).distinct.toArray

  private def node(row: ResultSet): NodeRow =
    val labels = ArraySeq.unsafeWrapArray(row.getArray(4).getArray.asInstanceOf[Array[String]])
    NodeRow(row.getString(1), row.getLong(2), row.getBoolean(3), labels, row.getString(5))

  private def edge(row: ResultSet): EdgeRow =
    val key = EdgeKey(row.getString(1), row.getString(2), row.getString(3), row.getString(4))
    EdgeRow(key, row.getLong(5), row.getBoolean(6), row.getString(7))
