"""A graph in memory, and the queries on it."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Literal

from graphsink._batch import Batch
from graphsink._errors import NotFound
from graphsink._reader import DEFAULT_DEPTH, DEFAULT_LIMIT, Direction, Neighborhood, names, walk
from graphsink._rows import AnyEdge, AnyNode, EdgeKey, Row
from graphsink._store import Status
from graphsink._tables import Slot, Tables, is_deleted, read_edge, read_ends, read_labels, read_node


class Graph:
    """A store with a reader, which any thread or task may query while deltas are applied.

    Each element in an answer is whole, but two may be from different moments. Unless
    `include_deleted`, answers leave out deleted elements and edges that have a deleted endpoint.
    """

    def __init__(self) -> None:
        self._writing = threading.Lock()
        self._tables = Tables()
        # `neighbors` links new edges to their nodes, so a graph that is never walked never pays.
        self._linking = threading.Lock()
        self._links: dict[str, dict[str, list[Slot]]] = {"out": {}, "in": {}}

    def apply(self, batch: Batch) -> list[int]:
        """Returns the indexes of the stale rows."""
        stale: list[int] = []
        first_row = 0
        with self._writing:
            for nodes in batch.node_groups:
                self._tables.apply_nodes(nodes, first_row, stale)
                first_row += len(nodes)
            for edges in batch.edge_groups:
                self._tables.apply_edges(edges, first_row, stale)
                first_row += len(edges)
        return stale

    def status(self) -> Status:
        return Status(node_count=len(self._tables.nodes), edge_count=len(self._tables.edges))

    def node(self, id: str, *, include_deleted: bool = False) -> AnyNode | None:
        state = self._tables.nodes.get(id)
        if state is None or (is_deleted(state) and not include_deleted):
            return None
        return read_node(id, state)

    def edge(
        self, id: str, type: str, from_id: str, to_id: str, *, include_deleted: bool = False
    ) -> AnyEdge | None:
        key = EdgeKey(id, type, from_id, to_id)
        return next((e for e in self._visible([id, key], include_deleted) if e.key == key), None)

    def nodes(self, *labels: str, include_deleted: bool = False) -> Iterator[AnyNode]:
        """Those with any of the labels, or all. It looks at every node."""
        wanted = frozenset(labels)
        for id, state in self._tables.nodes.copy().items():
            if wanted and wanted.isdisjoint(read_labels(state)):
                continue
            if include_deleted or not is_deleted(state):
                yield read_node(id, state)

    def edges(self, *types: str, include_deleted: bool = False) -> Iterator[AnyEdge]:
        """Those with any of the types, or all. It looks at every edge."""
        return self._visible(self._of_types(list(self._tables.edges), types), include_deleted)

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
                found += self._visible(
                    [key.id, *self._tables.twins.get(key.id, ())], include_deleted
                )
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
            why = "is deleted" if node_id in self._tables.nodes else "is not in the store"
            raise NotFound(f"node {node_id!r} {why}")
        self._link_new_edges()
        return walk(
            node_id,
            partial(self._edges_at, types=tuple(names(types)), include_deleted=include_deleted),
            lambda id: read_node(id, self._tables.nodes[id]),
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

    def _link_new_edges(self) -> None:
        leaving, entering = self._links["out"], self._links["in"]
        with self._linking:
            # Only those that are waiting now, or a busy writer would keep the query here.
            for _ in range(len(self._tables.new_edges)):
                for slot in self._tables.new_edges.popleft():
                    _type, from_id, to_id = read_ends(self._tables.edges[slot])
                    leaving.setdefault(from_id, []).append(slot)
                    entering.setdefault(to_id, []).append(slot)

    def _edges_at(
        self, node_id: str, side: Literal["out", "in"], types: Sequence[str], include_deleted: bool
    ) -> Iterator[AnyEdge]:
        slots = self._links[side].get(node_id, ())
        return self._visible(self._of_types(slots, types), include_deleted)

    def _of_types(self, slots: Iterable[Slot], types: Sequence[str]) -> Iterable[Slot]:
        edges = self._tables.edges
        return (slot for slot in slots if read_ends(edges[slot])[0] in types) if types else slots

    def _visible(self, slots: Iterable[Slot], include_deleted: bool) -> Iterator[AnyEdge]:
        nodes = self._tables.nodes
        for slot in slots:
            if (state := self._tables.edges.get(slot)) is None:
                continue
            edge = read_edge(slot, state)
            if include_deleted or not (
                edge.deleted or is_deleted(nodes[edge.from_id]) or is_deleted(nodes[edge.to_id])
            ):
                yield edge
