"""A store or a consumer that answers nonsense, or never, harms nothing.

Each sidecar runs under a memory cap, and must end with the whole graph and no dead letter.
"""

import itertools
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest

from integration.support.consumer import Consumer
from integration.support.deltas import nodes
from integration.support.liar import Liar, adding, babbling, saying
from integration.support.memory import MIB, capped_sidecar
from integration.support.programs import graphsink, refusal
from integration.support.protos import connect, consumer_pb, reader_pb, store_pb

Report = store_pb.GraphStoreStatusResponse
Page = reader_pb.ScanResponse

GREETINGS = {
    "silence": (b"", "does not answer in time"),
    "HTTP/1": (b"HTTP/1.1 400 Bad Request\r\n\r\n", "is unavailable"),
    "noise": (random.Random(1).randbytes(10_000), "is unavailable"),
}
UNREADABLE = {
    "not protobuf": (saying(b"\xff" * 10), "is not a valid graphsink.v1."),
    "huge": (lambda _: [bytes(65 * MIB)], "larger than max"),
    # In fields 1 and 2, where each answer has a list. Parsed, they would take a gigabyte.
    "endless lists": (lambda _: [b"\x0a\x00\x12\x00" * (10 * MIB)], "1,000,000 items"),
}


@pytest.fixture
def topic(new_topic):
    topic = new_topic()
    topic.publish(nodes(20))
    return topic


@pytest.fixture
def start(rig, topic, new_topic):
    letters = new_topic()
    flags = [*topic.flags, "--dead-letter-topic", letters.name]
    yield lambda *more: capped_sidecar(rig, *flags, *more)
    assert letters.ends() == [0]


@pytest.fixture
def store(rig):
    honest = rig.address()
    rig.serve_store(honest)
    with closing(Liar(rig.address(), honest)) as liar:
        yield liar


@pytest.fixture
def consumer(rig):
    honest = Consumer(rig.address()).start()
    with closing(Liar(rig.address(), honest.address)) as liar:
        yield liar
    honest.stop()


def assert_whole(sidecar, topic):
    sidecar.caught_up(topic)
    sidecar.wait_for(lambda status: status.ready)
    assert sidecar.graph() == topic.expected()
    assert len(sidecar.log()) < 10_000


def assert_all_consumed(sidecar, topic):
    sidecar.caught_up(topic)
    assert set(sidecar.graph()) == {("node", f"node:n{i}") for i in range(20)}


def changing_checkpoints(change):
    def lie(truth):
        report = Report.FromString(truth[0])
        for checkpoint in list(report.checkpoints):
            change(checkpoint, report)
        return [report.SerializeToString()]

    return lie


def at_position(position):
    return changing_checkpoints(lambda checkpoint, _: setattr(checkpoint, "position", position))


@pytest.mark.parametrize("name", GREETINGS)
def test_a_socket_that_is_no_store_is_an_outage(rig, topic, start, name):
    (greeting, words), address = GREETINGS[name], rig.address()
    with babbling(address, greeting):
        sidecar = start("--store", address)
        sidecar.wait_for(lambda status: words in status.store.problem)
    rig.serve_store(address)
    assert_whole(sidecar, topic)


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_status_that_cannot_be_read_is_an_outage(topic, start, store, name):
    sidecar = start("--store", store.address)
    sidecar.caught_up(topic)
    store.lies["Status"], words = UNREADABLE[name]
    sidecar.wait_for(lambda status: words in status.store.problem)
    topic.publish(nodes(5, "late"))
    store.lies.clear()
    assert_whole(sidecar, topic)


@pytest.mark.parametrize("name", UNREADABLE)
def test_the_checkpoints_settle_a_call_whose_answer_cannot_be_read(topic, start, store, name):
    store.lies["ApplyDelta"], _ = UNREADABLE[name]
    assert_whole(start("--store", store.address), topic)
    assert store.told["ApplyDelta"] > 0


@pytest.mark.parametrize(
    ("position", "cause", "words"),
    [
        (-(2**63), "CHECKPOINTS_NOT_KEPT", "does not report their checkpoints"),
        (1000, "SOURCE_REPLACED", "past the end of the log"),
        (2**63 - 1, "SOURCE_REPLACED", "past the end of the log"),
    ],
)
def test_an_impossible_checkpoint_holds_until_it_is_right(
    topic, start, store, position, cause, words
):
    sidecar = start("--store", store.address)
    sidecar.caught_up(topic)
    store.lies["Status"] = at_position(position)
    failure = sidecar.held(cause)
    assert words in failure.reason and not failure.blamed
    topic.publish(nodes(5, "late"))
    store.lies.clear()
    assert_whole(sidecar, topic)


def test_two_checkpoints_under_one_key_are_not_chosen_between(topic, start, store):
    sidecar = start("--store", store.address)
    sidecar.caught_up(topic)
    store.lies["Status"] = changing_checkpoints(
        lambda checkpoint, report: report.checkpoints.add(key=checkpoint.key, position=23)
    )
    sidecar.wait_for(lambda status: "two checkpoints" in status.store.problem)
    topic.publish(nodes(5, "late"))
    store.lies.clear()
    assert_whole(sidecar, topic)


def test_others_checkpoints_are_passed_over(topic, start, store):
    def add_others(checkpoint, report):
        others = [("sink_name", "x"), ("sink_version", -1), ("partition", -1), ("partition", 7)]
        for field, value in [*others, ("source_id", "x")]:
            other = report.checkpoints.add(key=checkpoint.key, position=2**62, source_name="x")
            setattr(other.key, field, value)
        report.checkpoints.extend([checkpoint, store_pb.Checkpoint()])

    store.lies["Status"] = changing_checkpoints(add_others)
    sidecar = start("--store", store.address)
    sidecar.caught_up(topic)
    topic.publish(nodes(5, "late"))
    assert_whole(sidecar, topic)


@pytest.mark.parametrize("number", [1, 2**31 - 1, -(2**31)])
def test_absurd_wishes_and_names_are_cut_to_size(topic, start, store, number):
    text = "\x1b[2J\n\0" * MIB
    wishes = ["max_concurrent_calls", "preferred_batch_rows", "preferred_batch_bytes"]
    fields = Report(name=text, detail=text, node_count=-(2**63), **dict.fromkeys(wishes, number))
    store.lies["Status"] = adding(fields)
    sidecar = start("--store", store.address)
    assert_whole(sidecar, topic)
    report = sidecar.status().store.report
    assert report.ByteSize() < 3000 and (report.name + report.detail).isprintable()
    assert not report.HasField("node_count")
    assert sidecar.ask("status").stdout.replace("\n", "").isprintable()


def holding(message, **fields):
    return saying(message(nodes=[{"id": "n0", "version": 1, **fields}]))


MALFORMED = [
    *(({"properties": text}, "'node:n0' are not a JSON object") for text in ('{"a":}', "[]")),
    ({"properties": '{}}\n{"element":"node"'}, "'node:n0' are not a JSON object"),
    ({"properties": '{"a":' + "[" * 100_000}, "'node:n0' are not a JSON object"),
    ({"id": ""}, "no id"),
]


def test_a_query_fails_rather_than_print_nonsense(rig, topic, start, store):
    sidecar = start("--store", store.address)
    sidecar.caught_up(topic)
    export = rig.path()
    queries = [
        ("Get", reader_pb.GetResponse, ["get", "n0"]),
        ("Neighbors", reader_pb.NeighborsResponse, ["neighbors", "n0"]),
        ("Scan", Page, ["export", export]),
        ("Scan", Page, ["verify", *topic.flags]),
    ]
    for method, message, command in queries:
        malformed = [(holding(message, **fields), words) for fields, words in MALFORMED]
        for store.lies[method], words in [*malformed, *UNREADABLE.values()]:
            assert words in refusal(*command, "--address", sidecar.address, code=1), command
    store.lies["Get"] = holding(reader_pb.GetResponse)
    assert "not asked for" in refusal("get", "n1", "--address", sidecar.address, code=1)
    assert not export.exists()
    store.lies.clear()
    assert_whole(sidecar, topic)


def test_queries_that_are_never_answered_end(topic, start, store):
    sidecar = start("--store", store.address)
    sidecar.caught_up(topic)
    over = threading.Event()

    def silence(truth):
        over.wait()
        return truth

    def ask(method):
        request = requests[method].SerializeToString()
        with connect(sidecar.address) as channel, pytest.raises(grpc.RpcError) as failure:
            list(channel.unary_stream(f"/graphsink.v1.GraphReader/{method}")(request, timeout=300))
        return failure.value.details()

    requests = {
        "Get": reader_pb.GetRequest(node_ids=["n0"]),
        "Neighbors": reader_pb.NeighborsRequest(node_id="n0"),
        "Scan": reader_pb.ScanRequest(),
    }
    store.lies = dict.fromkeys(requests, silence)
    try:
        with ThreadPoolExecutor() as callers:
            answers = callers.map(ask, requests)
            topic.publish(nodes(30))
            sidecar.caught_up(topic)
            assert all("does not answer in time" in answer for answer in answers)
    finally:
        over.set()
    assert_whole(sidecar, topic)


def page(number):
    return Page(nodes=[{"id": f"p{number}"}]).SerializeToString()


SCANS = {
    "it repeats the page": lambda truth: itertools.chain(
        truth, map(page, itertools.cycle(range(7)))
    ),
    "only empty pages": lambda _: itertools.repeat(b""),
    "is not a valid": lambda truth: [*truth, b"\xff", page(0)],
}


@pytest.mark.parametrize("words", SCANS)
def test_a_scan_that_never_ends_or_breaks_off_is_no_export(rig, topic, store, words):
    store.lies["Scan"], export = SCANS[words], rig.path()
    flags = [*topic.flags, "--store", store.address]
    assert words in rig.once(*flags, "--export", export, code=1).stderr
    assert not export.exists()
    assert words in refusal("verify", *flags, code=1)
    store.lies.clear()
    graphsink("verify", *flags)


@pytest.mark.parametrize("name", GREETINGS)
def test_a_socket_that_is_no_consumer_is_an_outage(rig, topic, start, name):
    (greeting, words), address = GREETINGS[name], rig.address()
    with babbling(address, greeting):
        sidecar = start("--consumer", address)
        sidecar.wait_for(lambda status: words in status.consumer.problem)
    consumer = Consumer(address).start()
    assert_all_consumed(sidecar, topic)
    consumer.stop()


def results(count, **fields):
    return saying(consumer_pb.ConsumeResponse(results=[fields] * count))


WRONG_RESULTS = {
    **UNREADABLE,
    "none": (results(0), "no result"),
    "too many": (results(21, outcome="OUTCOME_DONE"), "more results"),
    "an unknown outcome": (results(1, outcome=99), "no outcome"),
    "not JSON": (results(1, outcome="OUTCOME_PRODUCE", deltas=[b"\xff"]), "breaks a rule"),
    "a huge reason": (results(1, outcome="OUTCOME_FAILED", reason="\n" * MIB), "fails on it"),
    "too much": (
        results(1, outcome="OUTCOME_PRODUCE", deltas=[bytes(16 * MIB)]),
        "limit of 16 MiB",
    ),
}


@pytest.mark.parametrize("name", WRONG_RESULTS)
def test_a_consumer_s_nonsense_holds_without_blame(topic, start, consumer, name):
    consumer.lies["Consume"], words = WRONG_RESULTS[name]
    sidecar = start("--consumer", consumer.address)
    failure = sidecar.held("CONSUMER_FAILED")
    assert words in failure.reason and failure.reason.isprintable() and len(failure.reason) < 3000
    assert (failure.offset, failure.blamed) == (0, False)
    consumer.lies.clear()
    assert_all_consumed(sidecar, topic)


def test_a_consumer_s_calls_stay_small_when_the_headers_are_large(rig):
    consumer = Consumer(rig.address()).start()
    sidecar = capped_sidecar(rig, "--push", "--http", ":0", "--consumer", consumer.address)
    headers = {"ce-subject": "a", **{f"ce-h{i}": "x" * 8000 for i in range(4)}}
    assert sidecar.http("/v1/records", json.dumps([1] * 200), **headers)[0] == 200
    assert max(request.ByteSize() for request in consumer.requests) < 300_000
    consumer.stop()
