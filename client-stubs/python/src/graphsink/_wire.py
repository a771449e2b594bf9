"""Converts between the protocol's messages and the SDK's own types."""

from collections.abc import Iterable, Iterator

from graphsink._batch import Batch, Checkpoint, EdgeGroup, NodeGroup, Range
from graphsink._reader import Direction
from graphsink._rows import AnyEdge, AnyNode, Edge, EdgeTombstone, Node, NodeTombstone, Row
from graphsink.v1 import consumer_pb2, reader_pb2, store_pb2

MOST_MESSAGE_BYTES = 64 << 20

DIRECTIONS: dict[Direction, reader_pb2.Direction.ValueType] = {
    "out": reader_pb2.DIRECTION_OUT,
    "in": reader_pb2.DIRECTION_IN,
    "both": reader_pb2.DIRECTION_BOTH,
}

_Answer = reader_pb2.GetResponse | reader_pb2.NeighborsResponse | reader_pb2.ScanResponse


def read_batch(request: store_pb2.ApplyDeltaRequest) -> Batch:
    # A slice is the quickest way to decode a whole column.
    return Batch(
        [
            NodeGroup(tuple(g.labels), g.deleted, g.ids[:], g.versions[:], g.properties[:])
            for g in request.nodes
        ],
        [
            EdgeGroup(
                g.type,
                g.deleted,
                g.ids[:],
                g.versions[:],
                g.from_ids[:],
                g.to_ids[:],
                g.properties[:],
            )
            for g in request.edges
        ],
        [Range(r.from_position, read_checkpoint(r.checkpoint)) for r in request.ranges],
    )


def read_checkpoint(message: store_pb2.Checkpoint) -> Checkpoint:
    key = message.key
    return Checkpoint(
        key.sink_name,
        key.sink_version,
        key.source_id,
        key.partition,
        message.position,
        message.source_name,
        message.mark,
    )


def write_checkpoint(checkpoint: Checkpoint) -> store_pb2.Checkpoint:
    return store_pb2.Checkpoint(
        key=store_pb2.CheckpointKey(
            sink_name=checkpoint.sink_name,
            sink_version=checkpoint.sink_version,
            source_id=checkpoint.source_id,
            partition=checkpoint.partition,
        ),
        position=checkpoint.position,
        source_name=checkpoint.source_name,
        mark=checkpoint.mark,
    )


def write_headers(headers: Iterable[tuple[str, bytes]]) -> list[consumer_pb2.Header]:
    return [consumer_pb2.Header(name=name, value=value) for name, value in headers]


def read_node(node: reader_pb2.Node) -> AnyNode:
    if node.deleted:
        return NodeTombstone(node.id, node.version)
    return Node(node.id, node.version, tuple(node.labels), node.properties)


def read_edge(edge: reader_pb2.Edge) -> AnyEdge:
    if edge.deleted:
        return EdgeTombstone(edge.id, edge.version, edge.type, edge.from_id, edge.to_id)
    return Edge(edge.id, edge.version, edge.type, edge.from_id, edge.to_id, edge.properties)


def read_rows(answer: _Answer) -> Iterator[Row]:
    yield from map(read_node, answer.nodes)
    yield from map(read_edge, answer.edges)


def add_row(answer: _Answer, row: Row) -> int:
    """Returns the size of what it added, in bytes."""
    if isinstance(row, Node | NodeTombstone):
        return answer.nodes.add(
            id=row.id,
            version=row.version,
            deleted=row.deleted,
            labels=sorted(row.labels),
            properties=row.properties_json,
        ).ByteSize()
    return answer.edges.add(
        id=row.id,
        version=row.version,
        deleted=row.deleted,
        type=row.type,
        from_id=row.from_id,
        to_id=row.to_id,
        properties=row.properties_json,
    ).ByteSize()


def add_rows(answer: _Answer, rows: Iterable[Row]) -> None:
    for row in rows:
        add_row(answer, row)
