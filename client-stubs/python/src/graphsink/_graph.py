"""The contract's rules, as a graph in memory."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count, filterfalse
from typing import Literal, TypeAlias

from graphsink._batch import Batch, EdgeGroup, NodeGroup
from graphsink._errors import NotFound
from graphsink._reader import DEFAULT_DEPTH, DEFAULT_LIMIT, Direction, Neighborhood, names, walk
from graphsink._rows import AnyEdge, AnyNode, Edge, EdgeKey, EdgeTombstone, Node, NodeTombstone, Row
from graphsink._store import Status

# A state is immutable and replaced whole, which is why queries need no lock against `apply`.
# (version, deleted, properties, labels)
_NodeState: TypeAlias = tuple[int, bool, str, tuple[str, ...]]
# (version, deleted, properties, type, from, to)
_EdgeState: TypeAlias = tuple[int, bool, str, str, str, str]
# The first edge with an id is kept under that id, which is much cheaper to hash and to hold than
# a whole key. Any other with the same id, a twin, is kept under its whole key.
_Slot: TypeAlias = str | EdgeKey

_PLACEHOLDER: _NodeState = (-1, False, "{}", ())


class Graph:
    """A store with a reader, which any thread or task may query while deltas are applied.

    Each element in an answer is whole, but two may be from different moments. Unless
    `include_deleted`, answers leave out deleted elements and edges that have a deleted endpoint.
    """

    def __init__(self) -> None:
        self._writing = threading.Lock()
        self._nodes: dict[str, _NodeState] = {}
        self._edges: dict[_Slot, _EdgeState] = {}
        self._twins: dict[str, list[EdgeKey]] = {}
        # `neighbors` links new edges to their nodes, so a graph that is never walked never pays.
        self._linking = threading.Lock()
        self._unlinked: deque[list[_Slot]] = deque()
        self._links: dict[str, dict[str, list[_Slot]]] = {"out": {}, "in": {}}

    def apply(self, batch: Batch) -> list[int]:
        """Returns the indexes of the stale rows."""
        stale: list[int] = []
        first_row = 0
        with self._writing:
            for nodes in batch.node_groups:
                self._apply_nodes(nodes, first_row, stale)
                first_row += len(nodes)
            for edges in batch.edge_groups:
                self._apply_edges(edges, first_row, stale)
                first_row += len(edges)
        return stale

    def status(self) -> Status:
        return Status(node_count=len(self._nodes), edge_count=len(self._edges))

    def node(self, id: str, *, include_deleted: bool = False) -> AnyNode | None:
        state = self._nodes.get(id)
        if state is None or (state[1] and not include_deleted):
            return None
        return _node(id, state)

    def edge(
        self, id: str, type: str, from_id: str, to_id: str, *, include_deleted: bool = False
    ) -> AnyEdge | None:
        state = self._edges.get(id)
        slot = id if state and state[3:] == (type, from_id, to_id) else None
        return next(
            self._visible([slot or EdgeKey(id, type, from_id, to_id)], include_deleted), None
        )

    def nodes(self, *labels: str, include_deleted: bool = False) -> Iterator[AnyNode]:
        """Those with any of the labels, or all. It looks at every node."""
        wanted = frozenset(labels)
        for id, state in self._nodes.copy().items():
            if (include_deleted or not state[1]) and not (wanted and wanted.isdisjoint(state[3])):
                yield _node(id, state)

    def edges(self, *types: str, include_deleted: bool = False) -> Iterator[AnyEdge]:
        """Those with any of the types, or all. It looks at every edge."""
        edges = self._edges.copy().items()
        slots = (slot for slot, state in edges if not types or state[3] in types)
        return self._visible(slots, include_deleted)

    def get(
        self,
        node_ids: Sequence[str] = (),
        edges: Sequence[EdgeKey] = (),
        *,
        include_deleted: bool = False,
    ) -> list[Row]:
        """Those that exist. A key with only an id names every edge that has that id."""
        found: list[Row | None] = [
            self.node(id, include_deleted=include_deleted) for id in names(node_ids)
        ]
        for key in edges:
            if key == EdgeKey(key.id):
                found += self._visible([key.id, *self._twins.get(key.id, ())], include_deleted)
            else:
                found.append(self.edge(*key, include_deleted=include_deleted))
        return [row for row in found if row is not None]

    def neighbors(
        self,
        node_id: str,
        *,
        direction: Direction = "both",
        types: Sequence[str] = (),
        depth: int = DEFAULT_DEPTH,
        limit: int = DEFAULT_LIMIT,
        include_deleted: bool = False,
    ) -> Neighborhood:
        """Walks breadth first over at most `limit` edges. Raises `NotFound` without the node.

        It first indexes the edges that have arrived since the last walk.
        """
        if self.node(node_id, include_deleted=include_deleted) is None:
            why = "is deleted" if node_id in self._nodes else "is not in the store"
            raise NotFound(f"node {node_id!r} {why}")
        self._link_new_edges()
        return walk(
            node_id,
            partial(self._edges_at, include_deleted=include_deleted),
            lambda id: _node(id, self._nodes[id]),
            direction=direction,
            types=types,
            depth=depth,
            limit=limit,
        )

    def scan(
        self,
        *,
        labels: Sequence[str] = (),
        types: Sequence[str] = (),
        include_deleted: bool = False,
    ) -> Iterator[Row]:
        """Nodes with any of the labels and edges with any of the types; with neither, all."""
        if labels or not types:
            yield from self.nodes(*names(labels), include_deleted=include_deleted)
        if types or not labels:
            yield from self.edges(*names(types), include_deleted=include_deleted)

    def _apply_nodes(self, group: NodeGroup, first_row: int, stale: list[int]) -> None:
        nodes, deleted, labels = self._nodes, group.deleted, group.labels
        rows = zip(count(first_row), group.ids, group.versions, group.properties_json)
        for row, id, version, properties in rows:
            old = nodes.get(id)
            if old is None or version > old[0]:
                nodes[id] = (version, deleted, properties, labels)
            else:
                stale.append(row)

    def _apply_edges(self, group: EdgeGroup, first_row: int, stale: list[int]) -> None:
        nodes, edges, deleted, type = self._nodes, self._edges, group.deleted, group.type
        # First, so that a query never meets an edge without its endpoints.
        for ends in (group.from_ids, group.to_ids):
            for id in filterfalse(nodes.__contains__, ends):
                nodes[id] = _PLACEHOLDER
        new: list[_Slot] = []
        columns = (group.ids, group.versions, group.properties_json, group.from_ids, group.to_ids)
        slot: _Slot
        for row, id, version, properties, from_id, to_id in zip(count(first_row), *columns):
            old = edges.get(slot := id)
            if old is not None and (old[4] != from_id or old[5] != to_id or old[3] != type):
                old = edges.get(slot := EdgeKey(id, type, from_id, to_id))
                if old is None:
                    self._twins.setdefault(id, []).append(slot)
            if old is None:
                new.append(slot)
            elif version <= old[0]:
                stale.append(row)
                continue
            edges[slot] = (version, deleted, properties, type, from_id, to_id)
        if new:
            self._unlinked.append(new)

    def _link_new_edges(self) -> None:
        leaving, entering = self._links["out"], self._links["in"]
        with self._linking:
            # Only those that are waiting now, or a busy writer would keep the query here.
            for _ in range(len(self._unlinked)):
                for slot in self._unlinked.popleft():
                    state = self._edges[slot]
                    leaving.setdefault(state[4], []).append(slot)
                    entering.setdefault(state[5], []).append(slot)

    def _edges_at(
        self, node_id: str, side: Literal["out", "in"], include_deleted: bool
    ) -> Iterator[AnyEdge]:
        return self._visible(self._links[side].get(node_id, ()), include_deleted)

    def _visible(self, slots: Iterable[_Slot], include_deleted: bool) -> Iterator[AnyEdge]:
        for slot in slots:
            if (state := self._edges.get(slot)) is None:
                continue
            version, deleted, properties, type, from_id, to_id = state
            if include_deleted or not (deleted or self._nodes[from_id][1] or self._nodes[to_id][1]):
                id = slot if isinstance(slot, str) else slot.id
                if deleted:
                    yield EdgeTombstone(id, version, type, from_id, to_id)
                else:
                    yield Edge(id, version, type, from_id, to_id, properties)


def _node(id: str, state: _NodeState) -> AnyNode:
    version, deleted, properties, labels = state
    return NodeTombstone(id, version) if deleted else Node(id, version, labels, properties)
