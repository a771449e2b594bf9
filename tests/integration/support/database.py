"""What a store holds, by the rules of store.proto alone."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from integration.support.model import Element


class Row(NamedTuple):
    # (id,) for a node, and (id, type, from, to) for an edge.
    identity: tuple[str, ...]
    version: int
    deleted: bool = False
    labels: tuple[str, ...] = ()
    properties: str = "{}"

    def element(self) -> Element:
        is_node = len(self.identity) == 1
        return {
            "element": "node" if is_node else "edge",
            **dict(zip(("id", "type", "from", "to"), self.identity, strict=False)),
            "version": self.version,
            "deleted": self.deleted,
            "properties": json.loads(self.properties),
            **({"labels": list(self.labels)} if is_node else {}),
        }


def rows(request: Any) -> Iterator[Row]:
    """A batch's rows, in the order that stale_rows counts them."""
    for group in request.nodes:
        labels = tuple(group.labels)
        for id, version, text in zip(group.ids, group.versions, group.properties, strict=True):
            yield Row((id,), version, group.deleted, labels, text)
    for group in request.edges:
        columns = group.ids, group.from_ids, group.to_ids, group.versions, group.properties
        for id, start, end, version, text in zip(*columns, strict=True):
            yield Row((id, group.type, start, end), version, group.deleted, (), text)


@dataclass
class Database:
    elements: dict[tuple[str, ...], Row] = field(default_factory=dict)
    checkpoints: dict[tuple[str, int, str, int], Any] = field(default_factory=dict)

    def lacks_what_precedes(self, request: Any) -> bool:
        return any(self._position(r.checkpoint) < r.from_position for r in request.ranges)

    def apply(self, request: Any) -> list[int]:
        """Returns the numbers of the stale rows."""
        stale = []
        for number, row in enumerate(rows(request)):
            held = self.elements.get(row.identity)
            if held is not None and held.version >= row.version:
                stale.append(number)
                continue
            self.elements[row.identity] = row
            for end in row.identity[2:]:
                self.elements.setdefault((end,), Row((end,), version=-1))
        for covered in request.ranges:
            if covered.checkpoint.position >= self._position(covered.checkpoint):
                self.checkpoints[_key(covered.checkpoint)] = covered.checkpoint
        return stale

    def _position(self, checkpoint: Any) -> int:
        saved = self.checkpoints.get(_key(checkpoint))
        return 0 if saved is None else int(saved.position)


def _key(checkpoint: Any) -> tuple[str, int, str, int]:
    key = checkpoint.key
    return key.sink_name, key.sink_version, key.source_id, key.partition
