package graphsink

/** One element's whole state at a version: a row of a batch, or an answer to a query. */
sealed trait Row:
  def id: String
  def version: Long
  def deleted: Boolean

  /** Parsed when first read. A tombstone has none. */
  def properties: Properties

  /** The properties as one JSON object, which costs no parsing. */
  final def propertiesJson: String = properties.json

/** A [[Node]] or a [[NodeTombstone]]. */
sealed trait NodeRow extends Row:
  /** Sorted and distinct. */
  def labels: Seq[String]

  /** Whether the node is known only as the end of an edge. Never true in a batch. */
  final def isPlaceholder: Boolean = version < 0

object NodeRow:
  /** For a reader whose database keeps the deleted mark as a column. */
  def apply(
      id: String,
      version: Long,
      deleted: Boolean,
      labels: Seq[String],
      propertiesJson: String
  ): NodeRow =
    if deleted then NodeTombstone(id, version)
    else Node(id, version, labels, Properties.fromJson(propertiesJson))

/** An [[Edge]] or an [[EdgeTombstone]]. */
sealed trait EdgeRow extends Row:
  def edgeType: String
  def from: String
  def to: String
  final def key: EdgeKey = EdgeKey(id, edgeType, from, to)

object EdgeRow:
  /** For a reader whose database keeps the deleted mark as a column. */
  def apply(key: EdgeKey, version: Long, deleted: Boolean, propertiesJson: String): EdgeRow =
    import key.*
    if deleted then EdgeTombstone(id, version, edgeType, from, to)
    else Edge(id, version, edgeType, from, to, Properties.fromJson(propertiesJson))

/** An edge's identity. Its id alone is not enough. */
final case class EdgeKey(id: String, edgeType: String, from: String, to: String)

final case class Node(id: String, version: Long, labels: Seq[String], properties: Properties)
    extends NodeRow:
  def deleted: Boolean = false

final case class NodeTombstone(id: String, version: Long) extends NodeRow:
  def deleted: Boolean = true
  def labels: Seq[String] = Nil
  def properties: Properties = Properties.empty

final case class Edge(
    id: String,
    version: Long,
    edgeType: String,
    from: String,
    to: String,
    properties: Properties
) extends EdgeRow:
  def deleted: Boolean = false

final case class EdgeTombstone(
    id: String,
    version: Long,
    edgeType: String,
    from: String,
    to: String
) extends EdgeRow:
  def deleted: Boolean = true
  def properties: Properties = Properties.empty
