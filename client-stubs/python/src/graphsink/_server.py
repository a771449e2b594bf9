"""Serves a store or a consumer: as a whole program, or inside one."""

import asyncio
import contextlib
import os
import queue
import signal
from concurrent.futures import ThreadPoolExecutor
from typing import Self, Unpack

import grpc

from graphsink import _listen, _wire
from graphsink._address import Address
from graphsink._bridge import Bridge
from graphsink._consumer import Consumer
from graphsink._consumer_service import ConsumerService
from graphsink._graph import Graph
from graphsink._guard import Guard
from graphsink._store import Options, Store
from graphsink._store_service import MemoryCheckpoints, StoreService
from graphsink._turns import Turns

_SIGNALS = (signal.SIGTERM, signal.SIGINT)
# Threads start on demand. There are enough that open scans and watches leave one for Status.
_MOST_QUERY_THREADS = 256
_GRACE_SECONDS = 0.2
# A call costs Python milliseconds, so large batches fill a Graph a fifth sooner. A subclass may do
# slow work on each row, and keeps the sidecar's default.
_GRAPH_BATCH_BYTES = 8 << 20
_GRPC_OPTIONS = (
    ("grpc.max_receive_message_length", _wire.MOST_MESSAGE_BYTES),
    # Otherwise two servers share a port without a word.
    ("grpc.so_reuseport", 0),
)
_LIMITS = {
    "max_concurrent_calls": (1, 32),
    "batch_rows": (0, 2**31 - 1),
    "batch_bytes": (0, 16 << 20),
}
_STORE_OPTIONS = ("name", "shared", "batch_rows", "batch_bytes")


class Server:
    """Serves a store or a `Consumer` in the background, and leaves signals alone.

    Use `with`, `async with`, or `start` and `stop`. Plain methods and handlers run on the server's
    threads. `async` ones run on the loop of `async with`, or else on a loop of the server's own.

    The address is `unix:PATH`, `HOST:PORT` or `:PORT` (loopback), by default $GRAPHSINK_STORE or
    $GRAPHSINK_CONSUMER. Beyond loopback, it needs a token or a client CA.
    """

    def __init__(
        self, store: Store | Consumer, address: str | None = None, **options: Unpack[Options]
    ) -> None:
        if isinstance(store, Consumer):
            _check_consumer(options)
            variable, flags = "GRAPHSINK_CONSUMER", "--consumer command --"
        else:
            _check_store(store, options)
            variable, flags = "GRAPHSINK_STORE", "--"
            if type(store) is Graph:
                options.setdefault("batch_bytes", _GRAPH_BATCH_BYTES)
        _check_options(options)
        address = address or os.environ.get(variable)
        if not address:
            raise ValueError(
                f"there is no address to serve: start this program with `graphsink run ... {flags} "
                f"COMMAND`, set {variable} to unix:PATH or HOST:PORT, or pass an address"
            )
        self._store = store
        self._address = Address.parse(address)
        self._options = options
        self._guard = Guard(self._address, options)
        self._kept = None if _saves_checkpoints(store) else MemoryCheckpoints()
        self._running: contextlib.ExitStack | None = None

    @property
    def address(self) -> str:
        """Once started, it has the port that was chosen for port 0."""
        return str(self._address)

    def start(self) -> None:
        """Returns once it listens. Raises `CannotListen` if the address is taken."""
        self._start(None)

    def stop(self) -> None:
        """Returns once every running batch has ended, and the address is free."""
        running, self._running = self._running, None
        if running:
            running.close()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    async def __aenter__(self) -> Self:
        self._start(asyncio.get_running_loop())
        return self

    async def __aexit__(self, *_: object) -> None:
        # The loop must go on turning, for an `apply` that is running on it.
        await asyncio.to_thread(self.stop)

    def _start(self, loop: asyncio.AbstractEventLoop | None) -> None:
        if self._running:
            raise RuntimeError("the server is already running")
        # Stopping undoes these steps from the last to the first.
        with contextlib.ExitStack() as stack:
            stack.enter_context(_listen.claim(self._address, self._guard.socket_mode))
            bridge = stack.enter_context(contextlib.closing(Bridge(loop)))
            threads = ThreadPoolExecutor(_MOST_QUERY_THREADS, "graphsink")
            # A query that is stuck on a dead database must not hold up the stop.
            stack.callback(threads.shutdown, wait=False, cancel_futures=True)
            turns = Turns(self._options.get("max_concurrent_calls", 1))
            handlers = self._service(bridge).handlers(turns)
            server = grpc.server(threads, handlers, self._guard.interceptors, _GRPC_OPTIONS)
            self._address = _listen.bind(server, self._address, self._guard)
            server.start()
            stack.callback(_shut_down, server, turns)
            self._running = stack.pop_all()

    def _service(self, bridge: Bridge) -> StoreService | ConsumerService:
        if isinstance(self._store, Consumer):
            return ConsumerService(self._store, bridge)
        return StoreService(self._store, self._options, self._kept, bridge)


def serve(store: Store | Consumer, address: str | None = None, **options: Unpack[Options]) -> None:
    """Serves a store or a `Consumer` until SIGTERM or SIGINT, and lets a running batch finish.

    Call it from the main thread. The arguments are those of `Server`.
    """
    server = Server(store, address, **options)
    # Unlike an Event, this queue may be used from a signal handler.
    signals: queue.SimpleQueue[int] = queue.SimpleQueue()
    with contextlib.ExitStack() as handlers:
        for number in _SIGNALS:
            before = signal.signal(number, lambda number, _: signals.put(number))
            handlers.callback(signal.signal, number, before)
        with server:
            signals.get()
            # So that a second signal ends a store that is stuck.
            handlers.close()


async def serve_async(
    store: Store | Consumer, address: str | None = None, **options: Unpack[Options]
) -> None:
    """`serve` on the running loop, for a store that holds something bound to it, such as a pool."""
    server = Server(store, address, **options)
    loop = asyncio.get_running_loop()
    signalled = asyncio.Event()
    with contextlib.ExitStack() as handlers:
        for number in _SIGNALS:
            loop.add_signal_handler(number, signalled.set)
            handlers.callback(loop.remove_signal_handler, number)
        async with server:
            await signalled.wait()
            handlers.close()


def _shut_down(server: grpc.Server, turns: Turns) -> None:
    # New calls are refused at once. Those that are running are cut off only after their batch has
    # ended, so that the sidecar hears its answer.
    server.stop(grace=3600)
    turns.drain()
    server.stop(grace=_GRACE_SECONDS).wait()
    turns.close()


def _saves_checkpoints(store: object) -> bool:
    return callable(getattr(store, "checkpoints", None))


def _check_store(store: Store, options: Options) -> None:
    if isinstance(store, type) or not callable(getattr(store, "apply", None)):
        raise TypeError(
            f"a store is an object with an apply(batch) method, and {store!r} is not; "
            "to serve a handler of records, give Consumer(handler)"
        )
    for method in ("checkpoints", "status"):
        if getattr(store, method, None) is not None and not callable(getattr(store, method)):
            raise TypeError(f"a store's {method} must be a method; rename it if it is unrelated")
    if options.get("shared") and not _saves_checkpoints(store):
        raise ValueError(
            "a shared store needs a checkpoints() method, and must save them in its database: "
            "other sidecars cannot see those that are kept in this process"
        )


def _check_consumer(options: Options) -> None:
    for name in _STORE_OPTIONS:
        if name in options:
            raise TypeError(f"{name!r} is an option of stores, not of consumers")


def _check_options(options: Options) -> None:
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(
                f"{name!r} is not an option; those are {', '.join(Options.__annotations__)}"
            )
        if name in _LIMITS:
            least, most = _LIMITS[name]
            if not (isinstance(value, int) and least <= value <= most):
                raise ValueError(f"{name} must be from {least} to {most}, not {value!r}")
