"""Lets gRPC's threads use a store whose methods are `async`, so that one server serves both."""

import asyncio
import contextlib
import inspect
import threading
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")

# Each trip to the loop costs tens of microseconds, so it fetches many items.
_ITEMS_A_TRIP = 256


class Bridge:
    """Runs coroutines on the given loop, or on one of its own that starts when first needed.

    A coroutine is never cancelled because its caller gave up: an `apply` runs to its end.
    """

    def __init__(self, loop: asyncio.AbstractEventLoop | None) -> None:
        self._loop = loop
        self._starting = threading.Lock()
        self._own = contextlib.ExitStack()

    def result(self, value: T | Awaitable[T]) -> T:
        return self._await(value) if inspect.isawaitable(value) else value

    def items(self, value: Iterable[T] | AsyncIterable[T] | Awaitable[Iterable[T]]) -> Iterator[T]:
        if not isinstance(value, AsyncIterable):
            yield from self.result(value)
            return
        iterator = aiter(value)
        try:
            while some := self._await(_take(iterator)):
                yield from some
        finally:
            if inspect.isasyncgen(iterator):
                self._await(iterator.aclose())

    def close(self) -> None:
        self._own.close()

    def _await(self, value: Awaitable[T]) -> T:
        outcome: Future[T] = Future()

        async def run() -> None:
            try:
                outcome.set_result(await value)
            except BaseException as error:  # A SystemExit would otherwise stop the loop.
                outcome.set_exception(error)

        asyncio.run_coroutine_threadsafe(run(), self._running_loop()).result()
        return outcome.result()

    def _running_loop(self) -> asyncio.AbstractEventLoop:
        with self._starting:
            if self._loop is None:
                self._loop = loop = asyncio.new_event_loop()
                thread = threading.Thread(
                    target=loop.run_forever, name="graphsink-loop", daemon=True
                )
                thread.start()
                self._own.callback(loop.close)
                self._own.callback(thread.join)
                self._own.callback(loop.call_soon_threadsafe, loop.stop)
            return self._loop


async def _take(iterator: AsyncIterator[T]) -> list[T]:
    taken = []
    async for item in iterator:
        taken.append(item)
        if len(taken) == _ITEMS_A_TRIP:
            break
    return taken
