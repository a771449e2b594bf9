"""Clients of a sidecar, plain and asyncio: its status, and queries on its store."""

import contextlib
import os
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any, Self

import grpc
from google.protobuf.message import Message

from graphsink import _status_wire, _wire
from graphsink._address import Address
from graphsink._errors import NotFound, SidecarError
from graphsink._reader import (
    DEFAULT_DEPTH,
    DEFAULT_LIMIT,
    Direction,
    Neighborhood,
    check_walk,
    names,
)
from graphsink._rows import EdgeKey, Row
from graphsink.status import SinkStatus
from graphsink.v1 import reader_pb2, sink_pb2

_DEFAULT_TIMEOUT = 30.0
_GRPC_OPTIONS = (
    # gRPC would send even a call to 127.0.0.1 through $http_proxy.
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_receive_message_length", _wire.MOST_MESSAGE_BYTES),
    ("grpc.max_reconnect_backoff_ms", 1000),
)


class Client:
    """The address is by default $GRAPHSINK_ADDRESS, or else 127.0.0.1:7626.

    `timeout` is in seconds, and bounds each call but `watch` and `scan`. A call that fails raises
    `SidecarError`. The queries are those of `Graph`.
    """

    def __init__(self, address: str | None = None, *, timeout: float = _DEFAULT_TIMEOUT) -> None:
        self._channel = grpc.insecure_channel(_target(address), _GRPC_OPTIONS)
        self._calls = _Calls(self._channel, timeout)

    def status(self) -> SinkStatus:
        with _errors():
            return _status_wire.read(SinkStatus, self._calls.status())

    def watch(self, interval: float = 1.0) -> Iterator[SinkStatus]:
        """Gives the status at once, and again every `interval` seconds until the sidecar stops."""
        with _stream(self._calls.watch(interval)) as answers:
            for answer in answers:
                yield _status_wire.read(SinkStatus, answer.status)

    def get(
        self,
        node_ids: Sequence[str] = (),
        edges: Sequence[EdgeKey] = (),
        *,
        include_deleted: bool = False,
    ) -> list[Row]:
        with _errors():
            return list(_wire.read_rows(self._calls.get(node_ids, edges, include_deleted)))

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
        with _errors():
            return _neighborhood(
                self._calls.neighbors(node_id, direction, types, depth, limit, include_deleted)
            )

    def scan(
        self,
        *,
        labels: Sequence[str] = (),
        types: Sequence[str] = (),
        include_deleted: bool = False,
    ) -> Iterator[Row]:
        with _stream(self._calls.scan(labels, types, include_deleted)) as pages:
            for page in pages:
                yield from _wire.read_rows(page)

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient:
    """`Client` for asyncio. Create it on the loop that will use it."""

    def __init__(self, address: str | None = None, *, timeout: float = _DEFAULT_TIMEOUT) -> None:
        self._channel = grpc.aio.insecure_channel(_target(address), _GRPC_OPTIONS)
        self._calls = _Calls(self._channel, timeout)

    async def status(self) -> SinkStatus:
        with _errors():
            return _status_wire.read(SinkStatus, await self._calls.status())

    async def watch(self, interval: float = 1.0) -> AsyncIterator[SinkStatus]:
        with _stream(self._calls.watch(interval)) as answers:
            async for answer in answers:
                yield _status_wire.read(SinkStatus, answer.status)

    async def get(
        self,
        node_ids: Sequence[str] = (),
        edges: Sequence[EdgeKey] = (),
        *,
        include_deleted: bool = False,
    ) -> list[Row]:
        with _errors():
            return list(_wire.read_rows(await self._calls.get(node_ids, edges, include_deleted)))

    async def neighbors(
        self,
        node_id: str,
        *,
        direction: Direction = "both",
        types: Sequence[str] = (),
        depth: int = DEFAULT_DEPTH,
        limit: int = DEFAULT_LIMIT,
        include_deleted: bool = False,
    ) -> Neighborhood:
        with _errors():
            return _neighborhood(
                await self._calls.neighbors(
                    node_id, direction, types, depth, limit, include_deleted
                )
            )

    async def scan(
        self,
        *,
        labels: Sequence[str] = (),
        types: Sequence[str] = (),
        include_deleted: bool = False,
    ) -> AsyncIterator[Row]:
        with _stream(self._calls.scan(labels, types, include_deleted)) as pages:
            async for page in pages:
                for row in _wire.read_rows(page):
                    yield row

    async def close(self) -> None:
        await self._channel.close(None)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class _Calls:
    """Makes each call on either kind of channel, and returns whatever that kind returns."""

    def __init__(self, channel: grpc.Channel | grpc.aio.Channel, timeout: float) -> None:
        self._channel = channel
        self._timeout = timeout

    def status(self) -> Any:
        return self._unary("Sink/Status", sink_pb2.SinkStatusRequest(), sink_pb2.SinkStatusResponse)

    def watch(self, interval: float) -> Any:
        request = sink_pb2.WatchStatusRequest()
        request.interval.FromNanoseconds(round(interval * 1e9))
        return self._stream("Sink/WatchStatus", request, sink_pb2.WatchStatusResponse)

    def get(self, node_ids: Sequence[str], edges: Sequence[EdgeKey], include_deleted: bool) -> Any:
        request = reader_pb2.GetRequest(
            node_ids=names(node_ids),
            edges=[reader_pb2.EdgeKey(**key._asdict()) for key in edges],
            include_deleted=include_deleted,
        )
        return self._unary("GraphReader/Get", request, reader_pb2.GetResponse)

    def neighbors(
        self,
        node_id: str,
        direction: Direction,
        types: Sequence[str],
        depth: int,
        limit: int,
        include_deleted: bool,
    ) -> Any:
        check_walk(direction, depth, limit)
        request = reader_pb2.NeighborsRequest(
            node_id=node_id,
            direction=_wire.DIRECTIONS[direction],
            types=names(types),
            depth=depth,
            limit=limit,
            include_deleted=include_deleted,
        )
        return self._unary("GraphReader/Neighbors", request, reader_pb2.NeighborsResponse)

    def scan(self, labels: Sequence[str], types: Sequence[str], include_deleted: bool) -> Any:
        request = reader_pb2.ScanRequest(
            labels=names(labels), types=names(types), include_deleted=include_deleted
        )
        return self._stream("GraphReader/Scan", request, reader_pb2.ScanResponse)

    def _unary(self, method: str, request: Message, answer: type[Message]) -> Any:
        call: Any = self._channel.unary_unary(f"/graphsink.v1.{method}", None, answer.FromString)
        return call(request.SerializeToString(), timeout=self._timeout)

    def _stream(self, method: str, request: Message, answer: type[Message]) -> Any:
        call: Any = self._channel.unary_stream(f"/graphsink.v1.{method}", None, answer.FromString)
        return call(request.SerializeToString())


def _target(address: str | None) -> str:
    return Address.parse(address or os.environ.get("GRAPHSINK_ADDRESS") or "127.0.0.1:7626").target


def _neighborhood(answer: reader_pb2.NeighborsResponse) -> Neighborhood:
    return Neighborhood(
        list(map(_wire.read_node, answer.nodes)),
        list(map(_wire.read_edge, answer.edges)),
        answer.truncated,
    )


@contextlib.contextmanager
def _errors() -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        if error.code() == grpc.StatusCode.NOT_FOUND:
            raise NotFound(error.details()) from None
        raise SidecarError(error.code().name, error.details() or "") from None


@contextlib.contextmanager
def _stream(call: Any) -> Iterator[Any]:
    """Ends the call if its reader leaves early."""
    try:
        with _errors():
            yield call
    finally:
        call.cancel()
