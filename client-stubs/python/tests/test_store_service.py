import asyncio
import threading
import warnings

import grpc
import pytest

from graphsink import Checkpoint, Conflict, Graph, Rejected, Server, Status
from graphsink.deltas import node
from graphsink.testing import Feed
from graphsink.v1 import store_pb2
from support import PATIENCE, Caller, request

Code = grpc.StatusCode


class Raises:
    def __init__(self, error):
        self.error = error

    def apply(self, batch):
        raise self.error


class AsyncRaises(Raises):
    async def apply(self, batch):
        raise self.error


class Gated:
    def __init__(self):
        self.entered = threading.Semaphore(0)
        self.gate = threading.Event()
        self.log = []

    def apply(self, batch):
        (row,) = batch
        self.log.append(f"begin {row.id}")
        self.entered.release()
        assert self.gate.wait(PATIENCE)
        self.log.append(f"end {row.id}")


class AsyncGated(Gated):
    async def apply(self, batch):
        await asyncio.to_thread(super().apply, batch)


@pytest.mark.parametrize("kind", [Raises, AsyncRaises])
@pytest.mark.parametrize(
    ("error", "code", "text"),
    [
        (Rejected("too long"), Code.INVALID_ARGUMENT, "too long"),
        (Conflict(), Code.ABORTED, "Conflict"),
        (KeyError("price"), Code.INTERNAL, "KeyError: 'price'"),
        (SystemExit(3), Code.INTERNAL, "SystemExit: 3"),
        (asyncio.CancelledError(), Code.INTERNAL, "CancelledError"),
        (ValueError("a\ud800"), Code.INTERNAL, "ValueError: a\\ud800"),
        (ValueError("東" * 9000), Code.INTERNAL, "ValueError: " + "東" * 678),
    ],
    ids=["rejected", "conflict", "bug", "exit", "cancelled", "surrogate", "long"],
)
def test_an_error_gets_its_code_and_moves_no_checkpoint(served, caplog, kind, error, code, text):
    caller = served(kind(error))
    failure = caller.start_apply(request("a", span=(0, 1))).exception()
    assert (failure.code(), failure.details()) == (code, text)
    assert caller.positions() == []
    stacks = [record for record in caplog.records if record.exc_info]
    assert len(stacks) == (code == Code.INTERNAL)


def test_the_sdk_keeps_checkpoints_and_refuses_a_gap(served):
    graph = Graph()
    caller = served(graph)
    first = request("a", span=(0, 5))
    caller.apply(first)
    assert list(caller.status().checkpoints) == [first.ranges[0].checkpoint]
    assert caller.apply(request("b", "a", span=(0, 2))).stale_rows == [1]
    gap = caller.start_apply(request("c", span=(6, 9))).exception()
    assert gap.code() == Code.FAILED_PRECONDITION
    assert (caller.positions(), graph.node("c")) == ([5], None)


def test_a_store_with_checkpoints_owns_them(served):
    class Owner:
        def apply(self, batch):
            batch.check(self.checkpoints())

        def checkpoints(self):
            return [Checkpoint("s", 2, "id", 3, 40)]

    caller = served(Owner(), shared=True)
    caller.apply(request(span=(40, 50)))
    assert caller.start_apply(request(span=(41, 50))).exception().code() == Code.FAILED_PRECONDITION
    assert caller.positions() == [40]
    assert caller.status().sharing == store_pb2.SHARING_SHARED


def test_what_is_not_a_list_of_stale_rows_is_explained(served):
    class Counting:
        def apply(self, batch):
            return len(batch)

    failure = served(Counting()).start_apply(request("a")).exception()
    assert "apply must return None or the stale rows' indexes, not 1" in failure.details()


@pytest.mark.parametrize("kind", [Gated, AsyncGated])
def test_a_call_that_was_given_up_on_still_runs_alone_and_status_answers(served, kind):
    store = kind()
    caller = served(store)
    abandoned = caller.start_apply(request("a", span=(0, 1)))
    assert store.entered.acquire(timeout=PATIENCE)
    abandoned.cancel()
    retries = [caller.start_apply(request("expired"), timeout=0.1) for _ in range(300)]
    assert {retry.code() for retry in retries} == {Code.DEADLINE_EXCEEDED}
    last = caller.start_apply(request("b"))
    assert caller.positions() == []
    assert store.log == ["begin a"]
    store.gate.set()
    last.result()
    assert store.log[:2] == ["begin a", "end a"]
    assert store.log[-2:] == ["begin b", "end b"]
    assert caller.positions() == [1]


@pytest.mark.parametrize("kind", [Gated, AsyncGated])
def test_declared_concurrency_is_given_and_not_exceeded(served, kind):
    store = kind()
    caller = served(store, max_concurrent_calls=2)
    calls = [caller.start_apply(request(id)) for id in "abc"]
    assert store.entered.acquire(timeout=PATIENCE) and store.entered.acquire(timeout=PATIENCE)
    assert not store.entered.acquire(timeout=0.1)
    store.gate.set()
    assert [call.code() for call in calls] == [Code.OK] * 3


@pytest.mark.parametrize("kind", [Gated, AsyncGated])
def test_stop_waits_for_apply_and_its_answer_is_heard(address, kind):
    store = kind()
    with Server(store, address) as server, Caller(address) as caller:
        call = caller.start_apply(request("a"))
        assert store.entered.acquire(timeout=PATIENCE)
        threading.Timer(0.4, store.gate.set).start()
        server.stop()
        assert store.log == ["begin a", "end a"]
        assert call.code() == Code.OK


def test_options_and_counts_are_reported(served):
    caller = served(Graph(), name="mine", max_concurrent_calls=3, batch_rows=4, batch_bytes=5)
    assert caller.status() == store_pb2.GraphStoreStatusResponse(
        health=store_pb2.HEALTH_SERVING,
        name="mine",
        node_count=0,
        edge_count=0,
        sharing=store_pb2.SHARING_PRIVATE,
        max_concurrent_calls=3,
        preferred_batch_rows=4,
        preferred_batch_bytes=5,
    )


class OwnGraph(Graph):
    pass


@pytest.mark.parametrize(("kind", "size"), [(Graph, 8 << 20), (OwnGraph, 0)])
def test_only_a_plain_graph_asks_for_large_batches(served, kind, size):
    assert served(kind()).status().preferred_batch_bytes == size


def test_status_and_grpc_health_follow_the_store(served, caplog):
    class Moody(Gated):
        async def status(self):
            if isinstance(self.mood, Exception):
                raise self.mood
            return self.mood

    store = Moody()
    caller = served(store)
    serving, not_serving = b"\x08\x01", b"\x08\x02"
    for store.mood, health, detail in [
        (Status(detail="fine"), serving, "fine"),
        (Status(serving=False, detail="migrating"), not_serving, "migrating"),
        (ConnectionError("refused"), not_serving, "ConnectionError: refused"),
    ]:
        status = caller.status()
        assert (status.health == store_pb2.HEALTH_SERVING) == (health == serving)
        assert (caller.health(), status.detail) == (health, detail)
        assert not status.HasField("node_count")
    assert len(caplog.records) == 1

    watch = caller.channel.unary_stream("/grpc.health.v1.Health/Watch")(b"", PATIENCE)
    assert next(watch) == not_serving
    store.mood = Status()
    assert next(watch) == serving
    with pytest.raises(grpc.RpcError) as unknown:
        caller.health(b"\x0a\x05other")
    assert unknown.value.code() == Code.NOT_FOUND


def test_a_batch_over_grpcs_default_limit_is_taken(served):
    graph = Graph()
    served(graph).apply(request("a", properties='{"text":"%s"}' % ("x" * (17 << 20))))
    assert len(graph.node("a").properties["text"]) == 17 << 20


def test_work_that_apply_returns_is_finished_before_the_answer(served):
    class Decorated(AsyncRaises):
        def apply(self, batch):
            return super().apply(batch)

    caller = served(Decorated(Rejected("it ran")))
    assert caller.start_apply(request("a", span=(0, 1))).details() == "it ran"
    assert caller.positions() == []


def test_work_that_an_async_apply_does_not_await_fails(served):
    class Forgetful:
        async def apply(self, batch):
            return asyncio.ensure_future(asyncio.sleep(0))

    caller = served(Forgetful())
    assert "the missing `await`" in caller.start_apply(request("a", span=(0, 1))).details()
    assert caller.positions() == []


class Drops:
    async def write(self, batch):
        pass

    def apply(self, batch):
        self.write(batch)


class AsyncDrops(Drops):
    async def apply(self, batch):
        self.write(batch)


@pytest.mark.parametrize("kind", [Drops, AsyncDrops])
def test_a_coroutine_that_apply_drops_fails_every_try(served, recwarn, kind):
    caller = served(kind())
    for action in ("default", "default", "ignore"):
        warnings.simplefilter(action)
        details = caller.start_apply(request("a", span=(0, 1))).details()
        assert "coroutine 'Drops.write' was never awaited" in details
    assert caller.positions() == []
    assert len(recwarn) == 3


@pytest.mark.parametrize("kind", [Drops, AsyncDrops])
def test_a_feed_fails_on_a_dropped_coroutine_too(recwarn, kind):
    feed = Feed(kind())
    with pytest.raises(RuntimeError, match="never awaited"):
        feed.send(node("a", 1))
    assert feed.position == 0


def test_a_coroutine_that_is_dropped_elsewhere_fails_no_batch(served, recwarn):
    store = Gated()
    call = served(store).start_apply(request("a"))
    assert store.entered.acquire(timeout=PATIENCE)
    Drops().apply(None)
    store.gate.set()
    assert (call.code(), len(recwarn)) == (Code.OK, 1)
