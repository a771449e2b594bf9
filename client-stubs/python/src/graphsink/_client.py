"""Clients of a sidecar, plain and asyncio. They differ only in how they run a `Call`."""

import contextlib
import functools
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator
from types import ModuleType
from typing import Any, ClassVar, Concatenate, ParamSpec, Self, TypeVar

import grpc

from graphsink._calls import Call, Calls
from graphsink._connection import Connection, Credentials, sidecar_address
from graphsink._secrets import FilePath
from graphsink.status import TailEvent

P = ParamSpec("P")
T = TypeVar("T")


class _Base:
    _API: ClassVar[ModuleType]

    def __init__(
        self,
        address: str | None = None,
        *,
        timeout: float = 30.0,
        ca_file: FilePath | None = None,
        cert_file: FilePath | None = None,
        key_file: FilePath | None = None,
        token_file: FilePath | None = None,
    ) -> None:
        target = sidecar_address(address)
        credentials = Credentials(target, ca_file, cert_file, key_file, token_file)
        self._connection = Connection(self._API, target, credentials)
        self._calls = Calls(timeout)

    @contextlib.contextmanager
    def _open(self, call: Call[Any]) -> Iterator[Any]:
        """Ends the stream if its reader leaves early."""
        with call.errors():
            answers = self._connection.start(call)
        try:
            yield answers
        finally:
            answers.cancel()


def _unary(build: Callable[Concatenate[Calls, P], Call[T]]) -> Callable[Concatenate[_Base, P], T]:
    @functools.wraps(build)
    def method(self: _Base, /, *args: P.args, **kwargs: P.kwargs) -> T:
        call = build(self._calls, *args, **kwargs)
        with call.errors():
            return call.read(self._connection.start(call))

    return method


def _async_unary(
    build: Callable[Concatenate[Calls, P], Call[T]],
) -> Callable[Concatenate[_Base, P], Coroutine[Any, Any, T]]:
    @functools.wraps(build)
    async def method(self: _Base, /, *args: P.args, **kwargs: P.kwargs) -> T:
        call = build(self._calls, *args, **kwargs)
        with call.errors():
            return call.read(await self._connection.start(call))

    return method


def _items(call: Call[Iterable[T]], answers: Any) -> Iterator[T]:
    with call.errors():
        for answer in answers:
            yield from call.read(answer)


async def _async_items(call: Call[Iterable[T]], answers: Any) -> AsyncIterator[T]:
    with call.errors():
        async for answer in answers:
            for item in call.read(answer):
                yield item


def _stream(
    build: Callable[Concatenate[Calls, P], Call[Iterable[T]]],
) -> Callable[Concatenate[_Base, P], Iterator[T]]:
    @functools.wraps(build)
    def method(self: _Base, /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        call = build(self._calls, *args, **kwargs)
        with self._open(call) as answers:
            yield from _items(call, answers)

    return method


def _async_stream(
    build: Callable[Concatenate[Calls, P], Call[Iterable[T]]],
) -> Callable[Concatenate[_Base, P], AsyncIterator[T]]:
    @functools.wraps(build)
    async def method(self: _Base, /, *args: P.args, **kwargs: P.kwargs) -> AsyncIterator[T]:
        call = build(self._calls, *args, **kwargs)
        with self._open(call) as answers:
            async for item in _async_items(call, answers):
                yield item

    return method


class Client(_Base):
    """The address is by default $GRAPHSINK_ADDRESS, or else 127.0.0.1:7626.

    `timeout` is in seconds, and bounds each call but the streams and the waits. A call that fails
    raises `SidecarError`. The queries are those of `Graph`. The files are by default
    $GRAPHSINK_CLIENT_CA, which turns TLS on, $GRAPHSINK_CLIENT_CERT, $GRAPHSINK_CLIENT_KEY and
    $GRAPHSINK_TOKEN_FILE. They may rotate, and are not used on a Unix socket.
    """

    _API: ClassVar[ModuleType] = grpc

    status = _unary(Calls.status)
    watch = _stream(Calls.watch)
    wait = _unary(Calls.wait)
    wait_for_record = _unary(Calls.wait_for_record)
    wait_for_node = _unary(Calls.wait_for_node)
    wait_for_edge = _unary(Calls.wait_for_edge)
    ingest = _unary(Calls.ingest)
    skip = _unary(Calls.skip)
    pause = _unary(Calls.pause)
    resume = _unary(Calls.resume)
    get = _unary(Calls.get)
    neighbors = _unary(Calls.neighbors)
    scan = _stream(Calls.scan)

    @contextlib.contextmanager
    def tail(self, *, refused_only: bool = False) -> Iterator[Iterator[TailEvent]]:
        """A context that gives what the sidecar applies and refuses after it was entered."""
        call = self._calls.tail(refused_only)
        with self._open(call) as answers:
            with call.errors():
                next(answers, None)
            yield _items(call, answers)

    def close(self) -> None:
        for channel in self._connection.channels_to_close():
            channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(_Base):
    """`Client` for asyncio. Create it on the loop that will use it."""

    _API: ClassVar[ModuleType] = grpc.aio

    status = _async_unary(Calls.status)
    watch = _async_stream(Calls.watch)
    wait = _async_unary(Calls.wait)
    wait_for_record = _async_unary(Calls.wait_for_record)
    wait_for_node = _async_unary(Calls.wait_for_node)
    wait_for_edge = _async_unary(Calls.wait_for_edge)
    ingest = _async_unary(Calls.ingest)
    skip = _async_unary(Calls.skip)
    pause = _async_unary(Calls.pause)
    resume = _async_unary(Calls.resume)
    get = _async_unary(Calls.get)
    neighbors = _async_unary(Calls.neighbors)
    scan = _async_stream(Calls.scan)

    @contextlib.asynccontextmanager
    async def tail(self, *, refused_only: bool = False) -> AsyncIterator[AsyncIterator[TailEvent]]:
        """`Client.tail`, for `async with`."""
        call = self._calls.tail(refused_only)
        with self._open(call) as answers:
            with call.errors():
                await anext(aiter(answers), None)
            yield _async_items(call, answers)

    async def close(self) -> None:
        for channel in self._connection.channels_to_close():
            await channel.close(None)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
