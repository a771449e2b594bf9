"""Pushing, waiting, tailing, skipping and pausing, with both clients, on the real sidecar."""

import asyncio
import contextlib
import inspect
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial

import pytest

from graphsink import (
    AsyncClient,
    Busy,
    Client,
    Consumer,
    EdgeKey,
    Graph,
    Message,
    NotFound,
    Refused,
    Server,
    SidecarError,
    TimedOut,
    TooLarge,
    Unavailable,
    WrongState,
    deltas,
    produce,
)
from graphsink.status import Applied, RecordPosition, Refusal
from support import PATIENCE, SHOP, sidecar


class Blocking:
    """An AsyncClient that is called as a Client is."""

    def __init__(self, runner, address):
        async def create():
            return AsyncClient(address)

        self._runner = runner
        self._client = runner.run(create())

    def __getattr__(self, name):
        return lambda *args, **how: self._runner.run(getattr(self._client, name)(*args, **how))

    @contextlib.contextmanager
    def tail(self, **how):
        context = self._client.tail(**how)
        events = self._runner.run(context.__aenter__())

        async def one():
            return await asyncio.wait_for(anext(events), PATIENCE)

        yield iter(lambda: self._runner.run(one()), None)
        self._runner.run(context.__aexit__(None, None, None))


def blocking(runner, address):
    return contextlib.closing(Blocking(runner, address))


@contextlib.contextmanager
def impatient(address):
    """A Client that is closed under a tail which never gives what the test waits for."""
    with Client(address) as client:
        timer = threading.Timer(PATIENCE, client.close)
        timer.start()
        try:
            yield client
        finally:
            timer.cancel()


@pytest.fixture(params=["plain", "asyncio"])
def connect(request):
    with asyncio.Runner() as runner:
        yield impatient if request.param == "plain" else partial(blocking, runner)


def test_the_clients_have_the_same_methods_with_real_signatures():
    def methods(kind):
        public = (name for name in dir(kind) if not name.startswith("_"))
        return {name: list(inspect.signature(getattr(kind, name)).parameters) for name in public}

    assert methods(Client) == methods(AsyncClient)
    assert methods(Client)["skip"] == ["self", "topic", "partition", "offset"]


def test_a_push_is_applied_and_tailed(folder, connect):
    with sidecar(folder, "--push") as sink, connect(sink) as client, client.tail() as events:
        as_mapping = {"kind": "node", "id": "b", "version": 2**63 - 1}
        assert client.ingest(deltas.edge("e", 1, "T", "a", "b")) == 1
        assert client.ingest(as_mapping, Message()) == 1
        assert client.get(["b"])[0].version == 2**63 - 1
        edge, node = next(events), next(events)
        assert isinstance(edge, Applied) and edge.row.key == EdgeKey("e", "T", "a", "b")
        assert node.row == client.get(["b"])[0]
        assert client.status().ready and client.status().consumer is None


def test_a_bad_push_says_why_and_applies_nothing(folder, connect):
    with sidecar(folder, "--push") as sink, connect(sink) as client:
        with pytest.raises(Refused, match="version") as refused:
            client.ingest(deltas.node("a", 1), '{"kind":"node","id":"b"}')
        assert refused.value.code == "INVALID_ARGUMENT"
        assert client.get(["a"]) == []
        for mebibytes in (17, 31, 63, 65):
            with pytest.raises(TooLarge, match="16 MiB"):
                client.ingest(*[b" " * 2**20] * mebibytes)
        with pytest.raises(TypeError, match=r"ingest\(\*records\)"):
            client.ingest([deltas.node("a", 1)])


def test_a_push_reaches_a_consumer_whole(folder, address):
    seen = []

    def handle(record):
        seen.append((record.topic, record.key, record.value, record.headers))
        return produce(deltas.node("a", 1), deltas.node("b", 1))

    empty = folder / "empty.jsonl"
    empty.touch()
    with (
        Server(Consumer(handle), address),
        sidecar(folder, "--push", "--consumer", address, file=empty) as sink,
        Client(sink) as client,
    ):
        assert client.ingest(Message(b"\xff", key="k", headers={"h": "v"}), topic="t") == 2
    assert seen == [("t", b"k", b"\xff", [("h", b"v")])]


def test_a_full_queue_is_busy(folder, address):
    class Slow(Graph):
        def apply(self, batch):
            assert going.wait(PATIENCE)
            return super().apply(batch)

    going = threading.Event()
    going.set()
    large = deltas.node("a", 1, [], {"text": "x" * 2**20})
    with (
        Server(Slow(), address),
        sidecar(folder, "--push", "--store", address, "--max-buffer", "2MiB") as sink,
        Client(sink) as client,
        ThreadPoolExecutor(8) as threads,
    ):
        going.clear()
        first = next(as_completed(threads.submit(client.ingest, large) for _ in range(8)), PATIENCE)
        going.set()
        assert isinstance(first.exception(), Busy)


def test_no_push_and_no_sidecar_are_told_apart(folder, connect):
    with sidecar(folder) as sink, connect(sink) as client, pytest.raises(SidecarError) as failure:
        client.ingest(deltas.node("a", 1))
    assert (type(failure.value), failure.value.code) == (WrongState, "FAILED_PRECONDITION")
    with connect(sink) as client:
        with pytest.raises(Unavailable):
            client.ingest(deltas.node("a", 1))
        with pytest.raises(Unavailable), client.tail():
            pytest.fail("there is nothing to tail")


def test_each_wait_returns_only_once_its_goal_is_applied(folder, connect):
    with sidecar(folder) as sink, connect(sink) as client:
        (edge,) = client.get([], [EdgeKey("at:c1")])
        client.wait()
        client.wait_for_record(str(SHOP), 0, 15)
        client.wait_for_node("cart:c1", 4)
        client.wait_for_edge(edge.key, edge.version)
        with pytest.raises(TimedOut):
            client.wait_for_record(str(SHOP), 0, 16, timeout=0.1)
        with pytest.raises(TimedOut, match="version"):
            client.wait_for_node("cart:c1", 5, timeout=0.1)
        with pytest.raises(TimedOut):
            client.wait_for_edge(edge.key, edge.version + 1, timeout=0.1)
        with pytest.raises(NotFound):
            client.wait_for_record("another", 0, 0)


def test_skip_pause_and_resume(folder, connect):
    file = folder / "deltas.jsonl"
    file.write_bytes(b'{"kind":"node"}\n' + deltas.node("a", 1).value + b"\n")
    with sidecar(folder, file=file, until="held") as sink, connect(sink) as client:
        (held,) = client.status().partitions
        with pytest.raises(SidecarError, match="FAILED_PRECONDITION"):
            client.skip(held.topic, 0, held.failure.offset + 1)
        client.pause()
        with client.tail(refused_only=True) as events:
            skipped = client.skip(held.topic, 0, held.failure.offset)
            with pytest.raises(TimedOut):
                client.wait(timeout=0.2)
            assert (client.status().state, client.get(["a"])) == ("paused", [])
            client.resume()
            event = next(event for event in events if event.action != "held")
        position = RecordPosition(held.topic, 0, held.failure.offset)
        assert event == Refusal(position, "skipped", "", held.failure.reason)
        assert (skipped.failure.cause, skipped.setting) == ("broken_rule", f"{file}:0:0")
        client.wait()
        assert (client.status().counts.skipped, len(client.get(["a"]))) == (1, 1)
