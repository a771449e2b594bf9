"""Consumers: on the wire, in the test kit, and under the real sidecar."""

import asyncio
import json
import threading
from datetime import UTC, datetime

import grpc
import pytest

from graphsink import (
    Client,
    Consumer,
    Graph,
    Message,
    Record,
    Rejected,
    Server,
    deltas,
    done,
    ignore,
    produce,
)
from graphsink.testing import ConsumerFeed
from graphsink.v1 import consumer_pb2 as pb
from support import PATIENCE, eventually, sidecar


def as_async(handler):
    async def handle(record):
        await asyncio.sleep(0)
        return handler(record)

    return handle


both_kinds = pytest.mark.parametrize("kind", [lambda handler: handler, as_async])


def start(caller, *values):
    records = [pb.ConsumedRecord(value=v) if isinstance(v, bytes) else v for v in values]
    request = pb.ConsumeRequest(topic="events", partition=3, records=records)
    call = caller.channel.unary_unary(
        "/graphsink.v1.Consumer/Consume", None, pb.ConsumeResponse.FromString
    )
    return call.future(request.SerializeToString(), PATIENCE)


def consume(caller, *values):
    return list(start(caller, *values).result().results)


def user(record):
    event = record.json()
    return produce(deltas.node(record.subject, event["n"], ["User"], {"name": event["name"]}))


@both_kinds
def test_a_handler_sees_the_whole_record(served, kind):
    seen = []
    caller = served(Consumer(kind(lambda record: seen.append(record) or done())))
    headers = [pb.Header(name="h", value=b"1"), pb.Header(name="h", value=b"\xff")]
    message = pb.ConsumedRecord(
        key=b"", value=b"v", subject="s", headers=headers, offset=2**62, timestamp_ms=1500
    )
    consume(caller, message, b"bare")
    full, bare = seen
    assert (full.topic, full.partition, full.offset) == ("events", 3, 2**62)
    assert (full.key, full.value, full.subject) == (b"", b"v", "s")
    assert (full.headers, full.header("h")) == ([("h", b"1"), ("h", b"\xff")], b"\xff")
    assert full.timestamp == datetime(1970, 1, 1, 0, 0, 1, 500_000, UTC)
    assert bare.key is bare.timestamp is bare.header("h") is None


def test_each_result_reaches_the_wire(served):
    delta = deltas.node("a", 1)
    messages = Message({"é": 1}, key="k", headers={"h": "v"}), Message(), Message(b"", key=b"")
    results = {b"p": produce(delta, *messages), b"d": done(), b"i": ignore()}
    caller = served(Consumer(lambda record: results[record.value]))
    sent = [
        pb.ProducedMessage(
            key=b"k", value='{"é":1}'.encode(), headers=[pb.Header(name="h", value=b"v")]
        ),
        pb.ProducedMessage(),
        pb.ProducedMessage(key=b"", value=b""),
    ]
    assert consume(caller, b"p", b"d", b"i", b"") == [
        pb.ConsumeResult(outcome=pb.OUTCOME_PRODUCE, deltas=[delta.value], messages=sent),
        pb.ConsumeResult(outcome=pb.OUTCOME_DONE),
        pb.ConsumeResult(outcome=pb.OUTCOME_IGNORE),
        pb.ConsumeResult(outcome=pb.OUTCOME_IGNORE),
    ]


@both_kinds
def test_deletions_go_to_their_own_handler(served, kind):
    caller = served(Consumer(lambda _: ignore(), on_delete=kind(lambda _: done())))
    assert [r.outcome for r in consume(caller, b"", b"x")] == [pb.OUTCOME_DONE, pb.OUTCOME_IGNORE]


def throw(error):
    raise error


@both_kinds
@pytest.mark.parametrize(
    ("bad", "outcome", "reason"),
    [
        (lambda _: throw(KeyError("sku")), pb.OUTCOME_FAILED, "KeyError: 'sku'"),
        (lambda _: throw(SystemExit(3)), pb.OUTCOME_FAILED, "SystemExit: 3"),
        (lambda _: throw(Rejected("no \ud800")), pb.OUTCOME_REJECTED, "no \\ud800"),
        (Record.json, pb.OUTCOME_REJECTED, "the value is not JSON"),
        (lambda _: None, pb.OUTCOME_FAILED, "done() or ignore(), not None"),
        (lambda _: done, pb.OUTCOME_FAILED, "not a function"),
        (lambda _: deltas.node("a", 1), pb.OUTCOME_FAILED, "must return produce(...)"),
        (lambda _: produce([deltas.node("a", 1)]), pb.OUTCOME_FAILED, "produce(*items)"),
        (lambda _: produce(Message(7)), pb.OUTCOME_FAILED, "must be bytes or str, not int"),
    ],
)
def test_a_failure_ends_the_batch(served, kind, bad, outcome, reason):
    seen = []

    def handle(record):
        seen.append(record.value)
        return bad(record) if record.value == b"bad" else done()

    good, failed = consume(served(Consumer(kind(handle))), b"good", b"bad", b"never")
    assert (good.outcome, failed.outcome) == (pb.OUTCOME_DONE, outcome)
    assert reason in failed.reason
    assert seen == [b"good", b"bad"]


class Gate:
    def __init__(self):
        self.entered = threading.Semaphore(0)
        self.open = threading.Event()
        self.seen = []

    def __call__(self, record):
        self.seen.append(record.value)
        self.entered.release()
        assert self.open.wait(PATIENCE)
        return done()


@pytest.mark.parametrize(("options", "at_once"), [({}, 1), ({"max_concurrent_calls": 2}, 2)])
def test_handlers_run_concurrently_only_if_asked(served, options, at_once):
    gate = Gate()
    caller = served(Consumer(lambda record: asyncio.to_thread(gate, record)), **options)
    calls = [start(caller, b"x") for _ in range(3)]
    assert all(gate.entered.acquire(timeout=PATIENCE) for _ in range(at_once))
    assert not gate.entered.acquire(timeout=0.1)
    assert caller.channel.unary_unary("/graphsink.v1.Consumer/Status")(b"", PATIENCE) == b""
    assert caller.health(b"\n\x15graphsink.v1.Consumer") == b"\x08\x01"
    gate.open.set()
    assert [call.code() for call in calls] == [grpc.StatusCode.OK] * 3


def test_the_rest_of_an_abandoned_batch_is_not_handled(served):
    gate = Gate()
    caller = served(Consumer(gate))
    abandoned = start(caller, *[b"old"] * 50_000)
    assert gate.entered.acquire(timeout=PATIENCE)
    abandoned.cancel()
    caller.health()
    gate.open.set()
    consume(caller, b"retry")
    assert len(gate.seen) < 50_000 and gate.seen[-1] == b"retry"


def test_mistakes_fail_at_the_start(monkeypatch):
    monkeypatch.setenv("GRAPHSINK_STORE", ":0")
    with pytest.raises(ValueError, match=r"--consumer command .* set GRAPHSINK_CONSUMER"):
        Server(Consumer(user))
    with pytest.raises(TypeError, match=r"give Consumer\(handler\)"):
        Server(user)
    with pytest.raises(TypeError, match="an option of stores"):
        Server(Consumer(user), ":0", shared=True)
    with pytest.raises(TypeError, match="a handler is a function"):
        Consumer(user, on_delete=ignore())


@both_kinds
def test_the_kit_fills_a_store_and_stays_on_a_failure(kind):
    graph = Graph()
    feed = ConsumerFeed(Consumer(kind(user)), graph)
    assert feed.send({"n": 2, "name": "new"}, key="u").outcome == "produce"
    old = feed.send_async({"n": 1, "name": "old"}, key="other", headers={"ce-subject": "u"})
    asyncio.run(old)
    with pytest.raises(KeyError):
        feed.send({"n": 3}, key="u")
    assert [(node.id, node.properties) for node in graph.nodes()] == [("u", {"name": "new"})]
    assert (feed.offset, len(feed.deltas)) == (2, 2)


def test_the_kit_addresses_messages_as_the_sidecar_does():
    echo = Consumer(lambda record: produce(Message(str(record.timestamp_ms))))
    feed = ConsumerFeed(echo)
    feed.send("x", key="k", headers={"ce-subject": "s"}, timestamp=datetime.fromtimestamp(2, UTC))
    feed.send("x", key=b"\xff")
    assert feed.messages == [
        Message("2000", key="s", headers={"ce-subject": "s"}),
        Message("0", key=b"\xff"),
    ]
    with pytest.raises(TypeError, match="a store that is a topic"):
        ConsumerFeed(echo, Graph()).send("x")
    with pytest.raises(TypeError, match="not None"):
        ConsumerFeed(Consumer(lambda _: None)).send("x")


def test_the_sidecar_holds_at_an_exception_until_it_is_fixed(folder, address):
    names = {"u1": "one"}
    file = folder / "events.jsonl"
    events = [("u1", {"n": 1}), ("u1", None), ("u2", {"n": 1})]
    file.write_text("".join(json.dumps({"key": k, "value": v}) + "\n" for k, v in events))

    def handle(record):
        return produce(deltas.node(record.subject, 1, ["User"], {"name": names[record.subject]}))

    with (
        Server(Consumer(handle), address),
        sidecar(folder, "--consumer", address, file=file, until="held") as sink,
        Client(sink) as client,
    ):
        status = client.status()
        failure = status.partitions[0].failure
        assert (failure.line, failure.cause, failure.blamed) == (3, "consumer_failed", False)
        assert "KeyError: 'u2'" in failure.reason
        assert (status.consumer.address, status.consumer.problem) == (address, "")
        names["u2"] = "two"
        eventually(lambda: client.status().state == "caught_up")
        assert {row.id: row.properties["name"] for row in client.scan()} == names
        assert client.status().counts.passed_over == 1


@both_kinds
@pytest.mark.usefixtures("recwarn")
def test_a_coroutine_that_a_handler_drops_fails_its_record(served, kind):
    def notify(record):
        if record.value == b"2":
            asyncio.sleep(0)
        return done()

    first, second = consume(served(Consumer(kind(notify))), b"1", b"2", b"3")
    assert (first.outcome, second.outcome) == (pb.OUTCOME_DONE, pb.OUTCOME_FAILED)
    assert "coroutine 'sleep' was never awaited" in second.reason
