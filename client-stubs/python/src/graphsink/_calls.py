"""Each call of a client, written once: its request, and how its answer is read."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import grpc
from google.protobuf.duration_pb2 import Duration
from google.protobuf.message import Message as Proto

from graphsink import _errors, _status_wire, _wire, deltas
from graphsink._consumer import Message, Payload
from graphsink._reader import (
    DEFAULT_DEPTH,
    DEFAULT_LIMIT,
    Direction,
    Neighborhood,
    check_walk,
    names,
)
from graphsink._rows import EdgeKey, Row
from graphsink.status import (
    Applied,
    Missed,
    RecordPosition,
    Refusal,
    SinkStatus,
    Skipped,
    TailEvent,
)
from graphsink.v1 import reader_pb2, sink_pb2

T = TypeVar("T", covariant=True)

_WAIT_SECONDS = 60.0
_INGEST = "Sink/Ingest"
_ERRORS: dict[str, type[_errors.SidecarError]] = {
    "INVALID_ARGUMENT": _errors.Refused,
    "OUT_OF_RANGE": _errors.TooLarge,
    "FAILED_PRECONDITION": _errors.WrongState,
    "UNAVAILABLE": _errors.Unavailable,
    "DEADLINE_EXCEEDED": _errors.TimedOut,
    "UNAUTHENTICATED": _errors.Unauthenticated,
}


@dataclass(frozen=True)
class Call(Generic[T]):
    method: str
    request: Proto
    answer: type[Proto]
    read: Callable[[Any], T]
    timeout: float | None = None
    streams: bool = False

    @contextlib.contextmanager
    def errors(self) -> Iterator[None]:
        """Turns gRPC's errors into the SDK's."""
        try:
            yield
        except grpc.RpcError as error:
            code, detail = error.code().name, error.details() or ""
            if code == "NOT_FOUND":
                raise _errors.NotFound(detail) from None
            if code == "RESOURCE_EXHAUSTED" and self.method == _INGEST:
                raise _errors.Busy(code, detail) from None
            raise _ERRORS.get(code, _errors.SidecarError)(code, detail) from None


class Calls:
    """Both clients take their methods' signatures and docs from these."""

    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout

    def status(self) -> Call[SinkStatus]:
        request = sink_pb2.SinkStatusRequest()
        return self._unary("Sink/Status", request, sink_pb2.SinkStatusResponse, _status)

    def watch(self, interval: float = 1.0) -> Call[Iterable[SinkStatus]]:
        """Gives the status at once, and again every `interval` seconds until the sidecar stops."""
        return _stream(
            "Sink/WatchStatus",
            sink_pb2.WatchStatusRequest(interval=_duration(interval)),
            sink_pb2.WatchStatusResponse,
            lambda answer: [_status(answer.status)],
        )

    def wait(self, *, timeout: float = _WAIT_SECONDS) -> Call[None]:
        """Returns once all that was published before the call is applied, or raises `TimedOut`."""
        return self._wait(timeout)

    def wait_for_record(
        self, topic: str, partition: int, offset: int, *, timeout: float = _WAIT_SECONDS
    ) -> Call[None]:
        """`wait` for the record at the offset that its producer was told."""
        position = sink_pb2.RecordPosition(topic=topic, partition=partition, offset=offset)
        return self._wait(timeout, record=position)

    def wait_for_node(
        self, node_id: str, version: int, *, timeout: float = _WAIT_SECONDS
    ) -> Call[None]:
        """`wait` for a node to be at this version or a higher one, deleted or not."""
        element = sink_pb2.ElementVersion(node_id=node_id, version=version)
        return self._wait(timeout, element=element)

    def wait_for_edge(
        self, edge: EdgeKey, version: int, *, timeout: float = _WAIT_SECONDS
    ) -> Call[None]:
        """`wait` for an edge to be at this version or a higher one, deleted or not."""
        element = sink_pb2.ElementVersion(edge=_edge_key(edge), version=version)
        return self._wait(timeout, element=element)

    def ingest(self, *records: deltas.Record | Message | Payload, topic: str = "") -> Call[int]:
        """Pushes deltas or events, and returns how many deltas they gave once the store has them.

        `topic` chooses a mapping's rules. Nothing is applied after `Refused`, `TooLarge` or `Busy`.
        After any other error it may have been, and is safe to send again.
        """
        request = sink_pb2.IngestRequest(records=[_pushed(record, topic) for record in records])
        # gRPC itself would refuse this one, with the code that means "busy".
        if (size := request.ByteSize()) > _wire.MOST_MESSAGE_BYTES:
            detail = f"the request is {size} bytes, over the limit of 16 MiB"
            raise _errors.TooLarge("OUT_OF_RANGE", detail)
        return self._unary(_INGEST, request, sink_pb2.IngestResponse, lambda answer: answer.deltas)

    def tail(self, refused_only: bool) -> Call[Iterable[TailEvent]]:
        """Its first answer is empty, and says that the watch has begun."""
        request = sink_pb2.TailRequest(refused_only=refused_only)
        return _stream("Sink/Tail", request, sink_pb2.TailResponse, _tail_events)

    def skip(self, topic: str, partition: int, offset: int) -> Call[Skipped]:
        """Passes the record that a partition is held on, until the sidecar stops."""
        position = sink_pb2.RecordPosition(topic=topic, partition=partition, offset=offset)
        return self._unary(
            "Sink/Skip",
            sink_pb2.SkipRequest(record=position),
            sink_pb2.SkipResponse,
            lambda answer: _status_wire.read(Skipped, answer),
        )

    def pause(self) -> Call[None]:
        """Returns once the store's running calls have ended. It gets no more until `resume`."""
        return self._unary("Sink/Pause", sink_pb2.PauseRequest(), sink_pb2.PauseResponse, _nothing)

    def resume(self) -> Call[None]:
        request = sink_pb2.ResumeRequest()
        return self._unary("Sink/Resume", request, sink_pb2.ResumeResponse, _nothing)

    def get(
        self,
        node_ids: Sequence[str] = (),
        edges: Sequence[EdgeKey] = (),
        *,
        include_deleted: bool = False,
    ) -> Call[list[Row]]:
        request = reader_pb2.GetRequest(
            node_ids=names(node_ids), edges=map(_edge_key, edges), include_deleted=include_deleted
        )
        return self._unary(
            "GraphReader/Get",
            request,
            reader_pb2.GetResponse,
            lambda answer: list(_wire.read_rows(answer)),
        )

    def neighbors(
        self,
        node_id: str,
        *,
        direction: Direction = "both",
        types: Sequence[str] = (),
        depth: int = DEFAULT_DEPTH,
        limit: int = DEFAULT_LIMIT,
        include_deleted: bool = False,
    ) -> Call[Neighborhood]:
        check_walk(direction, depth, limit)
        request = reader_pb2.NeighborsRequest(
            node_id=node_id,
            direction=_wire.DIRECTIONS[direction],
            types=names(types),
            depth=depth,
            limit=limit,
            include_deleted=include_deleted,
        )
        answer = reader_pb2.NeighborsResponse
        return self._unary("GraphReader/Neighbors", request, answer, _neighborhood)

    def scan(
        self,
        *,
        labels: Sequence[str] = (),
        types: Sequence[str] = (),
        include_deleted: bool = False,
    ) -> Call[Iterable[Row]]:
        request = reader_pb2.ScanRequest(
            labels=names(labels), types=names(types), include_deleted=include_deleted
        )
        return _stream("GraphReader/Scan", request, reader_pb2.ScanResponse, _wire.read_rows)

    def _wait(self, seconds: float, **goal: Any) -> Call[None]:
        request = sink_pb2.WaitRequest(timeout=_duration(seconds), **goal)
        # The sidecar's own timeout comes first, so that its reason is heard.
        deadline = None if self._timeout is None else seconds + self._timeout
        return Call("Sink/Wait", request, sink_pb2.WaitResponse, _nothing, deadline)

    def _unary(
        self, method: str, request: Proto, answer: type[Proto], read: Callable[[Any], T]
    ) -> Call[T]:
        return Call(method, request, answer, read, self._timeout)


def _stream(method: str, request: Proto, answer: type[Proto], read: Callable[[Any], T]) -> Call[T]:
    return Call(method, request, answer, read, streams=True)


def _duration(seconds: float) -> Duration:
    duration = Duration()
    duration.FromNanoseconds(round(seconds * 1e9))
    return duration


def _edge_key(key: EdgeKey) -> reader_pb2.EdgeKey:
    return reader_pb2.EdgeKey(**key._asdict())


def _pushed(record: deltas.Record | Message | Payload, topic: str) -> sink_pb2.PushedRecord:
    if isinstance(record, deltas.Record):
        return sink_pb2.PushedRecord(value=record.value, key=record.key, topic=topic)
    if not isinstance(record, Message | bytes | str | Mapping):
        raise TypeError(
            "ingest takes deltas, Messages, bytes, text and mappings, not "
            f"{type(record).__name__}; for several, write ingest(*records)"
        )
    message = record if isinstance(record, Message) else Message(record)
    return sink_pb2.PushedRecord(
        value=message.value or b"",
        key=message.key,
        topic=topic,
        headers=_wire.write_headers(message.headers),
    )


def _nothing(_answer: Proto) -> None:
    return None


def _status(answer: sink_pb2.SinkStatusResponse) -> SinkStatus:
    return _status_wire.read(SinkStatus, answer)


def _neighborhood(answer: reader_pb2.NeighborsResponse) -> Neighborhood:
    return Neighborhood(
        list(map(_wire.read_node, answer.nodes)),
        list(map(_wire.read_edge, answer.edges)),
        answer.truncated,
    )


def _tail_events(answer: sink_pb2.TailResponse) -> Iterator[TailEvent]:
    if answer.missed:
        yield Missed(answer.missed)
    for event in answer.events:
        record = _status_wire.read(RecordPosition, event.record)
        match event.WhichOneof("what"):
            case "node":
                yield Applied(record, _wire.read_node(event.node))
            case "edge":
                yield Applied(record, _wire.read_edge(event.edge))
            case "refusal":
                yield _status_wire.read(Refusal, event.refusal, record=record)
