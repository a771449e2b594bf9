"""The contract's rules: the newest state of each node and edge, in two dicts.

A state is one string:

    node   VERSION + labels, with spaces between + NUL + properties
    edge   VERSION + "{type} {len(from)} {from}{to}" + NUL + properties

VERSION is 16 hex digits, so it compares above a state exactly when it is the higher version. A
tombstone has nothing after the NUL, and a placeholder is the empty string.

On a large graph the time goes in cache misses, and a tuple of fields costs one for each field. A
string is a third quicker and smaller, and the garbage collector never visits it. It is also
replaced whole, so readers need no lock against the one writer.
"""

import struct
from collections import deque
from collections.abc import Iterable
from itertools import count, repeat
from typing import TypeAlias

from graphsink._batch import EdgeGroup, NodeGroup
from graphsink._rows import AnyEdge, AnyNode, Edge, EdgeKey, EdgeTombstone, Node, NodeTombstone

# The first edge with an id is kept under that id, which is much cheaper to hash and to hold than
# a whole key. Any other with the same id, a twin, is kept under its whole key.
Slot: TypeAlias = str | EdgeKey

_DIGITS = 16
_PLACEHOLDER = ""


class Tables:
    def __init__(self) -> None:
        self.nodes: dict[str, str] = {}
        self.edges: dict[Slot, str] = {}
        self.twins: dict[str, list[EdgeKey]] = {}
        # The edges that each group created, until an index takes them.
        self.new_edges: deque[list[Slot]] = deque()

    def apply_nodes(self, group: NodeGroup, first_row: int, stale: list[int]) -> None:
        nodes = self.nodes
        labels = " ".join(group.labels)
        for row, id, version, properties in zip(count(first_row), group.ids, *_columns(group)):
            if version > nodes.get(id, _PLACEHOLDER):
                nodes[id] = f"{version}{labels}\0{properties}"
            else:
                stale.append(row)

    def apply_edges(self, group: EdgeGroup, first_row: int, stale: list[int]) -> None:
        nodes, edges, type = self.nodes, self.edges, group.type
        # First, so that a query never meets an edge without its endpoints.
        for ids in (group.from_ids, group.to_ids):
            for id in set(ids).difference(nodes):
                nodes[id] = _PLACEHOLDER
        new: list[Slot] = []
        rows = zip(count(first_row), group.ids, group.from_ids, group.to_ids, *_columns(group))
        slot: Slot
        for row, id, from_id, to_id, version, properties in rows:
            state = f"{version}{type} {len(from_id)} {from_id}{to_id}\0{properties}"
            old = edges.setdefault(slot := id, state)
            if old is not state and _shape(old) != _shape(state):
                old = edges.setdefault(slot := EdgeKey(id, type, from_id, to_id), state)
                if old is state:
                    self.twins.setdefault(id, []).append(slot)
            if old is state:
                new.append(slot)
            elif version > old:
                edges[slot] = state
            else:
                stale.append(row)
        if new:
            self.new_edges.append(new)


def is_deleted(state: str) -> bool:
    return state.endswith("\0")


def read_labels(state: str) -> list[str]:
    return _shape(state).split()


def read_ends(state: str) -> tuple[str, str, str]:
    """An edge's type, from and to."""
    type, length, ids = _shape(state).split(" ", 2)
    cut = int(length)
    return type, ids[:cut], ids[cut:]


def read_node(id: str, state: str) -> AnyNode:
    if state == _PLACEHOLDER:
        return Node(id, -1)
    version, properties = _content(state)
    if not properties:
        return NodeTombstone(id, version)
    return Node(id, version, tuple(read_labels(state)), properties)


def read_edge(slot: Slot, state: str) -> AnyEdge:
    id = slot if isinstance(slot, str) else slot.id
    version, properties = _content(state)
    if not properties:
        return EdgeTombstone(id, version, *read_ends(state))
    return Edge(id, version, *read_ends(state), properties)


def _columns(group: NodeGroup | EdgeGroup) -> tuple[list[str], Iterable[str]]:
    """The versions and the properties, as a state spells them."""
    versions = struct.pack(f">{len(group)}Q", *group.versions).hex(" ", _DIGITS // 2).split()
    return versions, repeat("") if group.deleted else group.properties_json


def _shape(state: str) -> str:
    # An id may hold a NUL, but JSON text cannot.
    return state[_DIGITS : state.rfind("\0")]


def _content(state: str) -> tuple[int, str]:
    return int(state[:_DIGITS], 16), state[state.rfind("\0") + 1 :]
