"""A store with failure switches and a record of its calls. It serves no GraphReader."""

import copy
import os
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import grpc

from integration.support.database import Database, rows
from integration.support.model import Graph, graph
from integration.support.protos import OPTIONS, store_grpc, store_pb

Code = grpc.StatusCode
CRASH_STATUS = 70


@dataclass
class Call:
    request: Any
    # The partitions of each other call that was running when this one began.
    beside: list[set[int]]
    ok: bool = False

    @property
    def partitions(self) -> set[int]:
        return {covered.checkpoint.key.partition for covered in self.request.ranges}


@dataclass
class Store:
    """A test may change any switch while the store serves."""

    address: str
    # What its Status says.
    healthy: bool = True
    detail: str = ""
    shared: bool = False
    concurrency: int = 0
    batch_rows: int = 0
    batch_bytes: int = 0
    forgets_checkpoints: bool = False
    # What it does to a batch with a row of one of these ids.
    errors: dict[str, Any] = field(default_factory=dict)
    error_text: str = "the test store says no"
    hang_on: str | None = None
    exit_on: str | None = None
    # What it does to any batch.
    blocked: bool = False
    abort_rate: float = 0
    delay_seconds: tuple[float, float] = (0, 0)
    error_after_commit: Any = None
    # Answered in place of the rows that really were stale.
    false_stale_rows: list[int] | None = None
    keeps_calls: bool = True

    def __post_init__(self) -> None:
        self.calls: list[Call] = []
        self._running: dict[int, Call] = {}
        self._database = Database()
        self._random = random.Random(1)
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._server: Any = None

    def start(self) -> None:
        self._stopping.clear()
        options = [*OPTIONS, ("grpc.max_receive_message_length", 64 << 20)]
        self._server = grpc.server(ThreadPoolExecutor(64), options=options)
        store_grpc.add_GraphStoreServicer_to_server(self, self._server)
        self._server.add_insecure_port(self.address)
        self._server.start()

    def stop(self) -> None:
        """Stops serving and keeps the data, as a durable store would."""
        self._server.stop(None).wait()
        self._stopping.set()

    def snapshot(self) -> Database:
        with self._lock:
            return copy.deepcopy(self._database)

    def restore(self, database: Database) -> None:
        with self._lock:
            self._database = database

    def graph(self) -> Graph:
        with self._lock:
            held = list(self._database.elements.values())
        return graph(row.element() for row in held)

    def ApplyDelta(self, request: Any, context: Any) -> Any:
        with self._lock:
            call = Call(request, [other.partitions for other in self._running.values()])
            self._running[id(call)] = call
            if self.keeps_calls:
                self.calls.append(call)
        try:
            self._misbehave({row.identity[0] for row in rows(request)}, context)
            with self._lock:
                if self._database.lacks_what_precedes(request):
                    context.abort(Code.FAILED_PRECONDITION, "a checkpoint is behind")
                stale = self._database.apply(request)
            if self.error_after_commit is not None:
                context.abort(self.error_after_commit, self.error_text)
            call.ok = True
            return store_pb.ApplyDeltaResponse(stale_rows=self.false_stale_rows or stale)
        finally:
            with self._lock:
                del self._running[id(call)]

    def Status(self, request: Any, context: Any) -> Any:
        with self._lock:
            checkpoints = list(self._database.checkpoints.values())
        return store_pb.GraphStoreStatusResponse(
            name="test-store",
            health="HEALTH_SERVING" if self.healthy else "HEALTH_NOT_SERVING",
            detail=self.detail,
            checkpoints=[] if self.forgets_checkpoints else checkpoints,
            sharing="SHARING_SHARED" if self.shared else "SHARING_PRIVATE",
            max_concurrent_calls=self.concurrency,
            preferred_batch_rows=self.batch_rows,
            preferred_batch_bytes=self.batch_bytes,
        )

    def _misbehave(self, ids: set[str], context: Any) -> None:
        if self.exit_on in ids:
            os._exit(CRASH_STATUS)
        while self.blocked or self.hang_on in ids:
            if self._stopping.wait(0.01) or not context.is_active():
                context.abort(Code.CANCELLED, "the caller has gone")
        self._stopping.wait(self._random.uniform(*self.delay_seconds))
        if not self.healthy:
            context.abort(Code.INTERNAL, self.detail)
        if self._random.random() < self.abort_rate:
            context.abort(Code.ABORTED, "deadlock detected")
        for id, code in list(self.errors.items()):
            if id in ids:
                context.abort(code, self.error_text)
