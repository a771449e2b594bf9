"""What the conformance kit cannot see: the graph's own queries, in its own process."""

import threading
import time

import pytest

from graphsink import Edge, EdgeKey, EdgeTombstone, Graph, Node, NodeTombstone, NotFound
from graphsink.deltas import edge, edge_tombstone, node, node_tombstone
from graphsink.testing import batch


def graph_of(*records):
    graph = Graph()
    graph.apply(batch(*records))
    return graph


def ids(rows):
    return [row.id for row in rows]


def test_nodes_by_label_and_edges_by_type():
    graph = graph_of(
        node("a", 1, ["X", "Y"], {"n": 1}),
        node("b", 1, ["Y"]),
        edge("e", 1, "T", "a", "b"),
        edge("f", 1, "U", "a", "c"),
    )
    assert graph.node("a") == Node("a", 1, ("X", "Y"), '{"n":1}')
    assert (graph.node("c"), graph.node("d")) == (Node("c", -1), None)
    assert (ids(graph.nodes("X")), ids(graph.nodes())) == (["a"], ["a", "b", "c"])
    assert (ids(graph.edges("U")), ids(graph.edges())) == (["f"], ["e", "f"])
    assert ids(graph.scan(labels=["Y"], types=["T"])) == ["a", "b", "e"]


def test_deleted_elements_and_their_edges_are_left_out_unless_asked_for():
    graph = graph_of(
        node_tombstone("a", 2), edge("e", 1, "T", "a", "b"), edge_tombstone("f", 1, "T", "b", "c")
    )
    assert graph.node("a") is graph.edge("e", "T", "a", "b") is None
    assert sorted(ids(graph.scan())) == ["b", "c"]
    assert graph.neighbors("b").edges == []
    with pytest.raises(NotFound, match="is deleted"):
        graph.neighbors("a")
    around = graph.neighbors("b", include_deleted=True)
    assert around.nodes == [Node("c", -1), NodeTombstone("a", 2)]
    assert around.edges == [EdgeTombstone("f", 1, "T", "b", "c"), Edge("e", 1, "T", "a", "b")]


def test_edges_that_share_an_id_are_separate():
    graph = graph_of(edge("e", 5, "T", "a", "b"), edge("e", 1, "T", "a", "c"))
    assert graph.apply(batch(edge("e", 2, "T", "a", "b"), edge("e", 2, "T", "a", "c"))) == [0]
    both = [Edge("e", 5, "T", "a", "b"), Edge("e", 2, "T", "a", "c")]
    assert graph.get(edges=[EdgeKey("e")]) == graph.neighbors("a").edges == both
    assert (graph.edge("e", "T", "a", "c"), graph.edge("e", "U", "a", "b")) == (both[1], None)


def test_the_parts_of_a_state_do_not_run_together():
    ends = [("a", "b"), ("a", "b\0"), ("a", "b\0{}"), ("a\0", "b"), ("ab", "\0"), ("1 a", " b")]
    graph = graph_of(*(edge("e", 1, "T", *pair) for pair in ends), node("a", 2**63 - 1, ["f"]))
    assert list(graph.edges()) == [Edge("e", 1, "T", *pair) for pair in ends]
    assert graph.apply(batch(node("a", 2**63 - 1, ["z"]), node("b", 0))) == [0]
    assert graph.get(["a", "b"]) == [Node("a", 2**63 - 1, ("f",)), Node("b", 0)]


def test_a_walk_is_breadth_first_and_sees_edges_that_came_after_the_last():
    graph = graph_of(edge("ab", 1, "T", "a", "b"), edge("bc", 1, "T", "b", "c"))
    assert ids(graph.neighbors("a", depth=9).nodes) == ["b", "c"]
    graph.apply(batch(edge("da", 1, "U", "d", "a"), edge("aa", 1, "U", "a", "a")))
    assert ids(graph.neighbors("a", depth=2).nodes) == ["b", "d", "c"]
    assert ids(graph.neighbors("a", direction="in").edges) == ["da", "aa"]
    assert ids(graph.neighbors("a", types=["T"]).edges) == ["ab"]
    assert [graph.neighbors("a", limit=limit).truncated for limit in (2, 3)] == [True, False]
    with pytest.raises(ValueError, match="direction"):
        graph.neighbors("a", direction="up")


def test_many_edges_under_one_id():
    # So many that work which grew with their square would not end.
    graph = Graph()
    graph.apply(batch(*(edge("e", 1, "T", "a", str(n)) for n in range(100_000))))
    assert graph.edge("e", "T", "a", "99999").version == 1
    for _ in range(2000):
        near = graph.neighbors("0", depth=2, limit=5)
        assert near.truncated and len(near.edges) == 5


def test_queries_see_whole_elements_while_deltas_are_applied():
    graph = graph_of(node("hub", 0, [], {"v": 0}))
    batches = [
        batch(
            node("hub", v, [], {"v": v}),
            *(edge(f"{v}:{n}", v, "T", "hub", f"{v}:{n}", {"v": v}) for n in range(50)),
        )
        for v in range(1, 200)
    ]

    def write():
        for deltas in batches:
            graph.apply(deltas)
            time.sleep(0)

    writer = threading.Thread(target=write)
    writer.start()
    while writer.is_alive():
        for row in [*graph.neighbors("hub").edges, *graph.scan()]:
            assert row.properties.get("v", -1) == row.version
    assert len(graph.neighbors("hub", limit=10_000).edges) == 199 * 50
