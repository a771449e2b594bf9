"""One element's whole state at a version: a row of a batch, or part of a query's answer."""

from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, TypeAlias

import orjson

Value: TypeAlias = str | bool | int | float | list[str] | list[bool] | list[int] | list[float]
Properties: TypeAlias = dict[str, Value]


class EdgeKey(NamedTuple):
    """What identifies an edge. In a query, an id alone names every edge that has it."""

    id: str
    type: str = ""
    from_id: str = ""
    to_id: str = ""


# The classes are not frozen, because that would make each several times slower to create.


@dataclass(slots=True)
class Node:
    """A live node. In an answer, one at version -1 is a placeholder: only edges have named it."""

    id: str
    version: int
    labels: tuple[str, ...] = ()
    properties_json: str = "{}"
    deleted: ClassVar[bool] = False
    _parsed: Properties | None = field(default=None, init=False, repr=False, compare=False)

    @property
    def properties(self) -> Properties:
        """Parsed on first use."""
        if self._parsed is None:
            self._parsed = orjson.loads(self.properties_json)
        return self._parsed


@dataclass(slots=True)
class Edge:
    """A live edge."""

    id: str
    version: int
    type: str
    from_id: str
    to_id: str
    properties_json: str = "{}"
    deleted: ClassVar[bool] = False
    _parsed: Properties | None = field(default=None, init=False, repr=False, compare=False)

    @property
    def properties(self) -> Properties:
        """Parsed on first use."""
        if self._parsed is None:
            self._parsed = orjson.loads(self.properties_json)
        return self._parsed

    @property
    def key(self) -> EdgeKey:
        return EdgeKey(self.id, self.type, self.from_id, self.to_id)


class _Tombstone:
    """Has a live row's attributes, empty, so that a store can write both kinds alike."""

    __slots__ = ()
    deleted: ClassVar[bool] = True
    properties_json: ClassVar[str] = "{}"

    @property
    def properties(self) -> Properties:
        return {}


@dataclass(slots=True)
class NodeTombstone(_Tombstone):
    """A deleted node. A store keeps it, or a late row would revive the node."""

    id: str
    version: int
    labels: ClassVar[tuple[str, ...]] = ()


@dataclass(slots=True)
class EdgeTombstone(_Tombstone):
    """A deleted edge. A store keeps it, or a late row would revive the edge."""

    id: str
    version: int
    type: str
    from_id: str
    to_id: str

    @property
    def key(self) -> EdgeKey:
        return EdgeKey(self.id, self.type, self.from_id, self.to_id)


AnyNode: TypeAlias = Node | NodeTombstone
AnyEdge: TypeAlias = Edge | EdgeTombstone
Row: TypeAlias = Node | Edge | NodeTombstone | EdgeTombstone
