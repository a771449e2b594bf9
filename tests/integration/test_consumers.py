"""Records that a program of the user's turns into elements."""

import sys
import threading

import pytest

from integration.support.consumer import Consumer, Result, node_of, produce
from integration.support.deltas import edge, node
from integration.support.model import exported, model

COMMAND = ["--consumer", "command", "--", sys.executable, "-m", "integration.support.consumer"]


@pytest.fixture
def consumer(rig):
    consumer = Consumer(rig.address()).start()
    yield consumer
    consumer.stop()


def events(count, prefix="s"):
    return [(f"{prefix}{i}", f"event {i}") for i in range(count)]


def nodes_of(records):
    return [node(key, offset, value=value) for offset, (key, value) in enumerate(records)]


def failing_on(subject, result):
    return lambda record: result if record.subject == subject else node_of(record)


def test_records_come_in_batches_with_key_subject_and_headers(rig, new_topic, consumer):
    topic = new_topic(1, "delete")
    topic.send(events(1000))
    producer = topic.producer()
    headers = [("ce-subject", b"cart:7"), ("x", b"\xff"), ("x", b"2")]
    producer.produce(topic.name, b"last", b"\xfe", headers=headers, timestamp=1234)
    producer.flush()
    result = rig.once(*topic.flags, "--consumer", consumer.address, "--export", "-")
    assert exported(result.stdout) == model(nodes_of([*events(1000), ("cart:7", "last")]))
    assert len(consumer.requests) < 50
    request = consumer.requests[-1]
    last = request.records[-1]
    assert (request.topic, last.key, last.timestamp_ms) == (topic.name, b"\xfe", 1234)
    assert [(header.name, header.value) for header in last.headers] == headers
    # Compaction would destroy a topic of events.
    assert "topic declare" not in result.stderr


def test_produce_done_and_ignore_are_counted_apart(rig, new_topic, consumer):
    both = [node("a"), edge("e", "a", "T", "b")]
    results = {b"p": produce(*both), b"d": Result(outcome="OUTCOME_DONE")}
    consumer.handle = lambda record: results.get(record.value, Result(outcome="OUTCOME_IGNORE"))
    topic = new_topic()
    topic.send([("k", "p"), ("k", "d"), ("k", "d"), ("k", "i"), ("k", "i"), ("k", None)])
    sidecar = rig.sidecar(*topic.flags, "--consumer", consumer.address)
    counts = sidecar.caught_up(topic).counts
    assert (counts.applied, counts.done, counts.passed_over) == (2, 2, 3)
    assert sidecar.graph() == model(both)


FAILURES = {
    "throws": (Result(outcome="OUTCOME_FAILED", reason="KeyError: sku"), "KeyError: sku"),
    "no outcome": (Result(), "no outcome"),
    "a bad delta": (produce(node("x"), node("y", -1)), "'version'"),
    "a message": (produce(messages=[{"value": b"x"}]), "topic:NAME"),
}


@pytest.mark.parametrize("name", FAILURES)
def test_a_failure_holds_its_partition_alone_and_is_never_dead_lettered(
    rig, new_topic, consumer, name
):
    result, reason = FAILURES[name]
    consumer.handle = failing_on("s5", result)
    topic, letters = new_topic(2), new_topic()
    topic.send(events(10), 0)
    topic.send(events(10, "t"), 1)
    flags = ["--consumer", consumer.address, "--dead-letter-topic", letters.name]
    sidecar = rig.sidecar(*topic.flags, *flags)
    failure = sidecar.held("CONSUMER_FAILED")
    assert (failure.offset, failure.key, failure.blamed) == (5, "s5", False)
    assert reason in failure.reason
    assert not sidecar.at(5, 10, state="HELD").ready
    assert sidecar.graph() == model(nodes_of(events(5)) + nodes_of(events(10, "t")))
    consumer.handle = node_of
    sidecar.caught_up(topic)
    assert letters.ends() == [0]


def test_a_rejected_record_is_blamed(rig, new_topic, consumer):
    consumer.handle = failing_on("s1", Result(outcome="OUTCOME_REJECTED", reason="no such sku"))
    topic = new_topic()
    topic.send([*events(3), ("s1", "again")])
    sidecar = rig.sidecar(*topic.flags, "--consumer", consumer.address)
    failure = sidecar.held("BROKEN_RULE", attempts=3)
    assert failure.blamed and "no such sku" in failure.reason and failure.offset == 1


def test_a_consumer_that_is_down_is_waited_for(rig, new_topic, consumer):
    topic = new_topic()
    topic.send(events(20))
    consumer.stop()
    sidecar = rig.sidecar(*topic.flags, "--consumer", consumer.address)
    status = sidecar.in_state("WAITING_FOR_CONSUMER")
    assert consumer.address in status.consumer.problem
    assert not status.partitions[0].HasField("failure")
    assert "waiting for the consumer" in sidecar.ask("status").stdout
    consumer.start()
    sidecar.caught_up(topic)
    consumer.stop()
    topic.send(events(1, "late"))
    sidecar.in_state("WAITING_FOR_CONSUMER")
    assert sidecar.stop() == 0
    assert not sidecar.logged("held")


def test_a_record_that_kills_the_command_is_found(rig, new_topic):
    topic = new_topic()
    topic.send(events(4))
    sidecar = rig.sidecar(*topic.flags, *COMMAND, "s2")
    failure = sidecar.held("CONSUMER_FAILED")
    assert failure.offset == 2 and "goes down" in failure.reason
    sidecar.ask("skip", "--partition", 0, "--offset", 2)
    sidecar.caught_up(topic)
    assert sidecar.graph() == model(n for n in nodes_of(events(4)) if n["id"] != "s2")


def test_a_call_that_fails_whole_is_halved(rig, new_topic, consumer):
    consumer.handle = lambda record: {}[0] if record.subject == "s637" else node_of(record)
    topic = new_topic()
    topic.send(events(1000))
    result = rig.once(*topic.flags, "--consumer", consumer.address, "--export", "-", code=1)
    assert "offset 637" in result.stderr.splitlines()[-1]
    assert exported(result.stdout) == model(nodes_of(events(637)))
    assert len(consumer.requests) < 100


def test_a_record_that_hangs_is_found_in_two_timeouts(rig, new_topic, consumer):
    over = threading.Event()

    def handle(record):
        if record.subject == "s237":
            over.wait()
        return node_of(record)

    consumer.handle = handle
    topic = new_topic()
    topic.send(events(500))
    sidecar = rig.sidecar(*topic.flags, "--consumer", consumer.address, "--store-timeout", "3s")
    try:
        failure = sidecar.held("CONSUMER_FAILED")
        hung = [r for r in consumer.requests if any(one.offset == 237 for one in r.records)]
    finally:
        over.set()
    assert failure.offset == 237 and "hangs" in failure.reason
    assert len(hung) <= 2
    assert sidecar.graph() == model(nodes_of(events(237)))


def test_a_push_is_mapped_by_the_consumer_and_gives_up_when_that_is_down(rig, consumer):
    flags = ["--push", "--http", ":0", "--consumer", consumer.address, "--store-timeout", "2s"]
    sidecar = rig.sidecar(*flags)
    assert sidecar.http("/v1/records", "{}", **{"Ce-Subject": "cart:1"})[0] == 200
    assert list(sidecar.graph()) == [("node", "cart:1")]
    consumer.stop()
    status, answer = sidecar.http("/v1/records?key=k", "{}")
    assert status == 503 and "the consumer" in answer
