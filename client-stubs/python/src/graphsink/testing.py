"""Hands deltas to a store, and records to a consumer, with no sidecar or broker."""

import asyncio
import inspect
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime, timedelta
from typing import Any

import orjson

from graphsink import _consumer, _unawaited
from graphsink._batch import Batch, Checkpoint, EdgeGroup, NodeGroup, Range
from graphsink._consumer import Consumer, Headers, Message, Payload, Result
from graphsink._rows import Row
from graphsink._store import Store, stale_rows
from graphsink.deltas import Record

__all__ = ["ConsumerFeed", "Feed", "batch"]

_SUBJECT = "ce-subject"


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
        with _unawaited.watch() as check_awaited:
            stale = self.store.apply(sent)
            if inspect.isawaitable(stale):
                raise TypeError("this store's apply returned an awaitable; use send_async")
            return self._taken(sent, stale, check_awaited)

    async def send_async(self, *records: Record) -> list[Row]:
        """`send` on the running loop."""
        sent = self._next_batch(records)
        with _unawaited.watch() as check_awaited:
            answer = self.store.apply(sent)
            stale = await answer if inspect.isawaitable(answer) else answer
            return self._taken(sent, stale, check_awaited)

    def _next_batch(self, records: Sequence[Record]) -> Batch:
        end = Checkpoint("test", 1, "test", 0, self.position + len(records), "test")
        return batch(*records, ranges=[Range(self.position, end)])

    def _taken(self, sent: Batch, stale: object, check_awaited: Callable[[], None]) -> list[Row]:
        rows = list(sent)
        unchanged = [rows[index] for index in stale_rows(stale)]
        check_awaited()
        self.position = sent.checkpoints[0].position
        return unchanged


class ConsumerFeed:
    """One partition of a topic, whose offset moves only when a record has been handled.

    What the consumer produces is kept in `deltas` and `messages`, the messages with the key and
    `ce-subject` that the sidecar would add. Given a store, it applies the deltas to that too.
    """

    def __init__(
        self,
        consumer: Consumer,
        store: Store | None = None,
        *,
        topic: str = "test",
        partition: int = 0,
    ) -> None:
        self.consumer = consumer
        self.topic = topic
        self.partition = partition
        self.offset = 0
        self.deltas: list[Record] = []
        self.messages: list[Message] = []
        self._feed = None if store is None else Feed(store)

    def send(
        self,
        value: Payload | None,
        *,
        key: bytes | str | None = None,
        headers: Headers = (),
        timestamp: datetime | None = None,
    ) -> Result:
        """Handles one record, or a deletion if `value` is None. Raises the handler's error."""
        record = self._record(Message(value, key=key, headers=headers), timestamp)
        returned = self.consumer(record)
        if inspect.isawaitable(returned):
            return asyncio.run(self._finish_async(record, returned))
        result = self._checked(returned)
        if self._feed:
            self._feed.send(*result.deltas)
        return self._keep(record, result)

    async def send_async(
        self,
        value: Payload | None,
        *,
        key: bytes | str | None = None,
        headers: Headers = (),
        timestamp: datetime | None = None,
    ) -> Result:
        """`send` on the running loop."""
        record = self._record(Message(value, key=key, headers=headers), timestamp)
        return await self._finish_async(record, self.consumer(record))

    async def _finish_async(
        self, record: _consumer.Record, returned: Result | Awaitable[Result]
    ) -> Result:
        result = self._checked(await returned if inspect.isawaitable(returned) else returned)
        if self._feed:
            await self._feed.send_async(*result.deltas)
        return self._keep(record, result)

    def _record(self, message: Message, timestamp: datetime | None) -> _consumer.Record:
        since_epoch = timestamp.astimezone() - _consumer.EPOCH if timestamp else timedelta()
        try:
            subject = dict(message.headers).get(_SUBJECT, message.key or b"").decode()
        except UnicodeDecodeError:
            subject = ""
        return _consumer.Record(
            topic=self.topic,
            partition=self.partition,
            offset=self.offset,
            timestamp_ms=since_epoch // timedelta(milliseconds=1),
            key=message.key,
            value=message.value or b"",
            subject=subject,
            headers=message.headers,
        )

    def _checked(self, returned: object) -> Result:
        result = _consumer.checked(returned)
        if result.messages and self._feed:
            raise TypeError("a Message needs a store that is a topic; give this feed no store")
        return result

    def _keep(self, record: _consumer.Record, result: Result) -> Result:
        self.deltas += result.deltas
        self.messages += [_as_published(message, record) for message in result.messages]
        self.offset += 1
        return result


def _as_published(message: Message, source: _consumer.Record) -> Message:
    key = (source.subject or source.key) if message.key is None else message.key
    published = Message(message.value, key=key, headers=message.headers)
    if source.subject and _SUBJECT not in dict(message.headers):
        published.headers.append((_SUBJECT, source.subject.encode()))
    return published


def _columns(deltas: list[dict[str, Any]], *fields: str) -> list[list[Any]]:
    return [[delta[field] for delta in deltas] for field in fields]
