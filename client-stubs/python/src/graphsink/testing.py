"""Hands the records of `graphsink.deltas` to a store, with no sidecar or broker."""

import asyncio
import inspect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import orjson

from graphsink._batch import Batch, Checkpoint, EdgeGroup, NodeGroup, Range
from graphsink._rows import Row
from graphsink._store import Store
from graphsink.deltas import Record

__all__ = ["Feed", "batch"]


def batch(*records: Record, ranges: Sequence[Range] = ()) -> Batch:
    """Merges and groups as the sidecar does: each element's highest version, the first on a tie."""
    newest: dict[object, dict[str, Any]] = {}
    for record in records:
        delta = orjson.loads(record.value)
        element = (record.key, delta.get("type"), delta.get("from"), delta.get("to"))
        if element not in newest or delta["version"] > newest[element]["version"]:
            newest[element] = delta

    nodes, edges = defaultdict(list), defaultdict(list)
    for delta in newest.values():
        deleted = delta["kind"] == "tombstone"
        delta["json"] = orjson.dumps(delta.get("properties", {})).decode()
        if "type" in delta:
            edges[delta["type"], deleted].append(delta)
        else:
            nodes[tuple(delta.get("labels", ())), deleted].append(delta)
    return Batch(
        [NodeGroup(*key, *_columns(rows, "id", "version", "json")) for key, rows in nodes.items()],
        [
            EdgeGroup(*key, *_columns(rows, "id", "version", "from", "to", "json"))
            for key, rows in edges.items()
        ],
        ranges,
    )


class Feed:
    """One partition of a topic, whose position moves only when the store has taken a batch.

    Set `position` to see how a store with its own checkpoints takes a repeat or a gap.
    """

    def __init__(self, store: Store, position: int = 0) -> None:
        self.store = store
        self.position = position

    def send(self, *records: Record) -> list[Row]:
        """Applies one batch. Returns the rows that the store called stale, or raises its error."""
        if inspect.iscoroutinefunction(self.store.apply):
            return asyncio.run(self.send_async(*records))
        sent = self._next_batch(records)
        stale = self.store.apply(sent)
        if inspect.isawaitable(stale):
            raise TypeError("this store's apply returned an awaitable; use send_async")
        return self._taken(sent, stale)

    async def send_async(self, *records: Record) -> list[Row]:
        """`send` on the running loop."""
        sent = self._next_batch(records)
        stale = self.store.apply(sent)
        return self._taken(sent, await stale if inspect.isawaitable(stale) else stale)

    def _next_batch(self, records: Sequence[Record]) -> Batch:
        end = Checkpoint("test", 1, "test", 0, self.position + len(records), "test")
        return batch(*records, ranges=[Range(self.position, end)])

    def _taken(self, sent: Batch, stale: Iterable[int] | None) -> list[Row]:
        rows = list(sent)
        stale_rows = [rows[index] for index in stale or ()]
        self.position = sent.checkpoints[0].position
        return stale_rows


def _columns(deltas: list[dict[str, Any]], *fields: str) -> list[list[Any]]:
    return [[delta[field] for delta in deltas] for field in fields]
