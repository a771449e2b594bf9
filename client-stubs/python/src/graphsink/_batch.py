"""What `apply` is given: rows, grouped as columns, and the ranges that they cover."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import NamedTuple

from graphsink._errors import Behind
from graphsink._rows import AnyEdge, AnyNode, Edge, EdgeTombstone, Node, NodeTombstone, Row


class Checkpoint(NamedTuple):
    """How far one partition has been applied. Save it whole, and return it unchanged."""

    sink_name: str
    sink_version: int
    source_id: str
    partition: int
    position: int
    source_name: str = ""
    mark: int = 0

    @property
    def key(self) -> tuple[str, int, str, int]:
        """The first four fields, which identify it."""
        return self[:4]


class Range(NamedTuple):
    """The part of one partition that a batch covers: [from_position, checkpoint.position)."""

    from_position: int
    checkpoint: Checkpoint


@dataclass(frozen=True, slots=True)
class NodeGroup:
    """Nodes that share their labels and deleted mark, as equally long columns."""

    labels: tuple[str, ...]
    deleted: bool
    ids: list[str]
    versions: list[int]
    properties_json: list[str]

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[AnyNode]:
        if self.deleted:
            return map(NodeTombstone, self.ids, self.versions)
        return map(Node, self.ids, self.versions, repeat(self.labels), self.properties_json)


@dataclass(frozen=True, slots=True)
class EdgeGroup:
    """Edges that share their type and deleted mark, as equally long columns."""

    type: str
    deleted: bool
    ids: list[str]
    versions: list[int]
    from_ids: list[str]
    to_ids: list[str]
    properties_json: list[str]

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[AnyEdge]:
        columns = (self.ids, self.versions, repeat(self.type), self.from_ids, self.to_ids)
        if self.deleted:
            return map(EdgeTombstone, *columns)
        return map(Edge, *columns, self.properties_json)


@dataclass(frozen=True, slots=True)
class Batch:
    """At most one row for each element, and possibly none.

    Rows are numbered as they iterate: through the node groups, then through the edge groups.
    """

    node_groups: Sequence[NodeGroup] = ()
    edge_groups: Sequence[EdgeGroup] = ()
    ranges: Sequence[Range] = ()

    def __len__(self) -> int:
        return sum(map(len, self.node_groups)) + sum(map(len, self.edge_groups))

    def __iter__(self) -> Iterator[Row]:
        return chain(*self.node_groups, *self.edge_groups)

    @property
    def checkpoints(self) -> list[Checkpoint]:
        """Where the batch ends. One must never replace a saved one with a higher position."""
        return [checkpoint for _, checkpoint in self.ranges]

    def check(self, saved: Iterable[Checkpoint]) -> list[Checkpoint]:
        """Raises `Behind` if the store lacks something that came before this batch.

        A store that has `checkpoints()` calls this in its transaction, before it writes. It returns
        the checkpoints to save there: the batch's, less any that would move a saved one back.
        """
        positions = {checkpoint.key: checkpoint.position for checkpoint in saved}
        to_save = []
        for from_position, checkpoint in self.ranges:
            position = positions.get(checkpoint.key, 0)
            if position < from_position:
                raise Behind(
                    f"the store has {checkpoint.source_name!r} partition {checkpoint.partition} "
                    f"up to {position}, but the batch starts at {from_position}"
                )
            if position <= checkpoint.position:
                to_save.append(checkpoint)
        return to_save
