import pytest

from graphsink import (
    Batch,
    Behind,
    Checkpoint,
    Edge,
    EdgeTombstone,
    Graph,
    Node,
    NodeTombstone,
    Range,
)
from graphsink.deltas import edge, edge_tombstone, node, node_tombstone
from graphsink.testing import Feed, batch


def test_rows_are_typed_and_nodes_come_first():
    rows = batch(
        edge("e", 1, "T", "a", "b"),
        node("a", 2, ["L"]),
        edge_tombstone("f", 3, "T", "a", "b"),
        node_tombstone("b", 4),
        node("c", 5, ["L"]),
    )
    assert len(rows) == 5
    assert list(rows) == [
        Node("a", 2, ("L",)),
        Node("c", 5, ("L",)),
        NodeTombstone("b", 4),
        Edge("e", 1, "T", "a", "b"),
        EdgeTombstone("f", 3, "T", "a", "b"),
    ]
    assert [row.deleted for row in rows] == [False, False, True, False, True]
    assert [group.ids for group in rows.node_groups] == [["a", "c"], ["b"]]


def test_numbers_are_exact_and_keep_their_kind():
    text = '{"most":9223372036854775807,"least":-9223372036854775808,"float":1e-400,"int":2}'
    expected = {"most": 2**63 - 1, "least": -(2**63), "float": 0.0, "int": 2}
    assert repr(Node("a", 1, (), text).properties) == repr(expected)


def test_check_gives_only_the_checkpoints_that_do_not_go_back():
    def at(partition, position):
        return Checkpoint("sink", 1, "id", partition, position, "topic")

    ranged = Batch(ranges=[Range(0, at(0, 5)), Range(3, at(1, 5))])
    assert ranged.check([at(1, 3)]) == ranged.checkpoints
    assert ranged.check([at(0, 6), at(1, 5)]) == [at(1, 5)]
    with pytest.raises(Behind, match="partition 1 up to 0, but the batch starts at 3"):
        ranged.check([at(1, 3)._replace(sink_version=2)])


def test_a_feed_moves_only_when_its_store_takes_the_batch():
    class Picky(Graph):
        async def apply(self, batch):
            if any(row.deleted for row in batch):
                raise RuntimeError("no tombstones")
            return super().apply(batch)

    feed = Feed(Picky())
    assert feed.send(node("a", 2), node("b", 1)) == []
    assert feed.send(node("a", 1)) == [Node("a", 1)]
    with pytest.raises(RuntimeError):
        feed.send(node_tombstone("a", 3))
    assert feed.position == 3
