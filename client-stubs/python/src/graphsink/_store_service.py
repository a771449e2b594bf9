"""Serves GraphStore: applies batches, keeps checkpoints if the store does not, and reports."""

import threading
from collections.abc import Iterable
from typing import Any

import grpc

from graphsink import _failures, _unawaited, _wire
from graphsink._batch import Batch, Checkpoint
from graphsink._bridge import Bridge
from graphsink._errors import Behind, Conflict, Rejected
from graphsink._health_service import health_handler
from graphsink._reader import Reader
from graphsink._reader_service import ReaderService
from graphsink._store import Options, Status, Store, stale_rows
from graphsink._turns import Turns
from graphsink.v1 import store_pb2

_SERVICE = "graphsink.v1.GraphStore"
_CODES: dict[type[Exception], grpc.StatusCode] = {
    Rejected: grpc.StatusCode.INVALID_ARGUMENT,
    Conflict: grpc.StatusCode.ABORTED,
    Behind: grpc.StatusCode.FAILED_PRECONDITION,
}


class MemoryCheckpoints:
    """Those of a store that saves none. They live and die with its process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._saved: dict[object, Checkpoint] = {}

    def all(self) -> list[Checkpoint]:
        with self._lock:
            return list(self._saved.values())

    def check(self, batch: Batch) -> None:
        with self._lock:
            batch.check(self._under_keys_of(batch))

    def save(self, batch: Batch) -> None:
        with self._lock:
            for checkpoint in batch.check(self._under_keys_of(batch)):
                self._saved[checkpoint.key] = checkpoint

    def _under_keys_of(self, batch: Batch) -> Iterable[Checkpoint]:
        return filter(None, [self._saved.get(checkpoint.key) for checkpoint in batch.checkpoints])


class StoreService:
    def __init__(
        self, store: Store, options: Options, kept: MemoryCheckpoints | None, bridge: Bridge
    ) -> None:
        self._store = store
        self._options = options
        self._kept = kept
        self._bridge = bridge
        self._last_problem = ""

    def handlers(self, turns: Turns) -> list[grpc.GenericRpcHandler]:
        def apply(
            request: store_pb2.ApplyDeltaRequest, context: grpc.ServicerContext
        ) -> store_pb2.ApplyDeltaResponse:
            try:
                return self._apply(_wire.read_batch(request))
            except BaseException as error:
                _failures.abort(context, "apply", error, _CODES)

        methods: dict[str, grpc.RpcMethodHandler[Any, Any]] = {
            "ApplyDelta": grpc.unary_unary_rpc_method_handler(
                turns.taken_by(apply),
                store_pb2.ApplyDeltaRequest.FromString,
                store_pb2.ApplyDeltaResponse.SerializeToString,
            ),
            "Status": grpc.unary_unary_rpc_method_handler(
                lambda _request, _context: self.report().SerializeToString()
            ),
        }
        handlers = [
            grpc.method_handlers_generic_handler(_SERVICE, methods),
            health_handler(_SERVICE, lambda: self.report().health == store_pb2.HEALTH_SERVING),
        ]
        if isinstance(self._store, Reader):
            handlers.append(ReaderService(self._store, self._bridge).handler())
        return handlers

    def report(self) -> store_pb2.GraphStoreStatusResponse:
        try:
            report = self._ask_store()
            self._last_problem = ""
        except BaseException as error:
            problem = _failures.describe(error)
            # The sidecar asks every second, so an outage is logged once.
            if problem != self._last_problem:
                _failures.log.error("the store cannot report its status", exc_info=error)
            self._last_problem = problem
            report = store_pb2.GraphStoreStatusResponse(
                health=store_pb2.HEALTH_NOT_SERVING, detail=problem
            )
        options = self._options
        report.name = options.get("name", type(self._store).__name__)
        shared = options.get("shared")
        report.sharing = store_pb2.SHARING_SHARED if shared else store_pb2.SHARING_PRIVATE
        report.max_concurrent_calls = options.get("max_concurrent_calls", 1)
        report.preferred_batch_rows = options.get("batch_rows", 0)
        report.preferred_batch_bytes = options.get("batch_bytes", 0)
        return report

    def _apply(self, batch: Batch) -> store_pb2.ApplyDeltaResponse:
        if self._kept:
            self._kept.check(batch)
        with _unawaited.watch() as check_awaited:
            stale = stale_rows(self._bridge.result(self._store.apply(batch)))
            response = store_pb2.ApplyDeltaResponse(stale_rows=stale)
            check_awaited()
        if self._kept:
            self._kept.save(batch)
        return response

    def _ask_store(self) -> store_pb2.GraphStoreStatusResponse:
        ask = getattr(self._store, "status", None)
        status: Status = self._bridge.result(ask()) if callable(ask) else Status()
        checkpoints: Iterable[Checkpoint] = ()
        if self._kept:
            checkpoints = self._kept.all()
        elif status.serving:
            checkpoints = self._bridge.items(self._store.checkpoints())  # type: ignore[attr-defined]
        return store_pb2.GraphStoreStatusResponse(
            health=store_pb2.HEALTH_SERVING if status.serving else store_pb2.HEALTH_NOT_SERVING,
            detail=_failures.sendable(status.detail),
            node_count=status.node_count,
            edge_count=status.edge_count,
            checkpoints=[_wire.write_checkpoint(checkpoint) for checkpoint in checkpoints],
        )
