"""The queries that a store may answer, and the walk that `neighbors` makes."""

from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, TypeAlias, runtime_checkable

from graphsink._rows import AnyEdge, AnyNode, EdgeKey, Row

Direction: TypeAlias = Literal["out", "in", "both"]
Rows: TypeAlias = Iterable[Row] | AsyncIterable[Row] | Awaitable[Iterable[Row]]

DEFAULT_DEPTH = 1
DEFAULT_LIMIT = 1000


@dataclass(slots=True)
class Neighborhood:
    # Each node that was reached, nearest first, without the one that the walk started from.
    nodes: list[AnyNode] = field(default_factory=list)
    edges: list[AnyEdge] = field(default_factory=list)
    # Whether the limit left something out.
    truncated: bool = False


@runtime_checkable
class Reader(Protocol):
    """A store with all three methods serves queries, `graphsink export` and the conformance kit.

    Unless `include_deleted`, leave out deleted elements and every edge that has a deleted endpoint.
    With it, give a deleted element as its tombstone. The SDK passes every argument.
    """

    def get(
        self, node_ids: Sequence[str], edges: Sequence[EdgeKey], /, *, include_deleted: bool
    ) -> Rows:
        """Gives those that exist. A key with only an id names every edge that has that id."""

    def neighbors(
        self,
        node_id: str,
        /,
        *,
        direction: Direction,
        types: Sequence[str],
        depth: int,
        limit: int,
        include_deleted: bool,
    ) -> Neighborhood | Awaitable[Neighborhood]:
        """Walks breadth first, as `walk` does. Raises `NotFound` if the node is left out."""

    def scan(self, *, labels: Sequence[str], types: Sequence[str], include_deleted: bool) -> Rows:
        """Gives nodes with any of the labels and edges with any of the types; with neither, all."""


def walk(
    node_id: str,
    edges_at: Callable[[str, Literal["out", "in"]], Iterable[AnyEdge]],
    node: Callable[[str], AnyNode],
    *,
    direction: Direction,
    types: Sequence[str],
    depth: int,
    limit: int,
) -> Neighborhood:
    """Does the work of `Reader.neighbors`, from a node that exists.

    `edges_at(id, side)` gives the visible edges that leave or enter a node, and is read only as far
    as the limit needs. `node(id)` gives an endpoint of one of them.
    """
    check_walk(direction, depth, limit)
    sides: tuple[Literal["out", "in"], ...] = ("out", "in") if direction == "both" else (direction,)
    wanted = frozenset(names(types))
    found = Neighborhood()
    seen_nodes = {node_id}
    seen_edges: set[EdgeKey] = set()
    frontier = [node_id]
    for _ in range(depth or DEFAULT_DEPTH):
        edges = (edge for near in frontier for side in sides for edge in edges_at(near, side))
        reached = []
        for edge in edges:
            if (wanted and edge.type not in wanted) or edge.key in seen_edges:
                continue
            if len(found.edges) == (limit or DEFAULT_LIMIT):
                found.truncated = True
                return found
            seen_edges.add(edge.key)
            found.edges.append(edge)
            far = edge.to_id if edge.from_id in seen_nodes else edge.from_id
            if far not in seen_nodes:
                seen_nodes.add(far)
                found.nodes.append(node(far))
                reached.append(far)
        if not reached:
            break
        frontier = reached
    return found


def check_walk(direction: Direction, depth: int, limit: int) -> None:
    if direction not in ("out", "in", "both"):
        raise ValueError(f'direction must be "out", "in" or "both", not {direction!r}')
    if depth < 0 or limit < 0:
        raise ValueError("depth and limit must not be negative")


def names(given: Iterable[str]) -> Iterable[str]:
    """Takes a lone string as one name, where Python would take it as its characters."""
    return (given,) if isinstance(given, str) else given
