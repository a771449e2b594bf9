"""A compacted topic as the store."""

import json
import random

import pytest
from confluent_kafka.cimpl import NewTopic

from harness.cluster import Broker
from harness.kafka import Kafka
from integration.support.consumer import Consumer, produce
from integration.support.deltas import edge, history, key, node, nodes
from integration.support.model import model
from integration.support.programs import refusal
from integration.support.topic import Topic
from integration.support.waiting import DEADLINE_SECONDS


def onward(source, target):
    return [*source.flags, "--store", f"topic:{target.name}"]


def compacted(topic):
    """The graph of a store that is rebuilt after compaction."""
    return model({r.key(): json.loads(r.value()) for r in topic.records()}.values())


def versions_only_rise(topic):
    last = {}
    for record in topic.records():
        version = json.loads(record.value())["version"]
        if version <= last.get(record.key(), -1):
            return False
        last[record.key()] = version
    return True


def test_out_of_order_deltas_never_leave_an_older_version_last(rig, new_topic):
    source, target = new_topic(3, "delete"), new_topic(4)
    deltas = history(3000)
    for part in (deltas[:1000], deltas[1000:2000], deltas[2000:]):
        source.publish(part)
        rig.once(*onward(source, target), "--batch-rows", 200)
    assert compacted(target) == source.expected()
    assert versions_only_rise(target)
    for record in target.records():
        delta, headers = json.loads(record.value()), dict(record.headers())
        assert record.key().decode() == key(delta)
        assert headers["ce-type"] == b"ankka.graph-delta.v1"
        assert headers["ce-id"].decode() == f"{key(delta)}@{delta['version']}"
    assert source.committed(f"graphsink-to-{target.name}") == source.ends()


def test_it_resumes_from_its_offsets_and_a_replay_publishes_nothing(rig, new_topic):
    source, target = new_topic(2), new_topic()
    source.publish(nodes(100))
    rig.once(*onward(source, target))
    source.publish(nodes(5, "more"))
    assert "done: 5 applied, 0 stale" in rig.once(*onward(source, target)).stderr
    replay = rig.once(*onward(source, target), "--sink-version", 2)
    assert "done: 0 applied, 105 stale" in replay.stderr
    assert len(target.records()) == 105


def test_a_recreated_topic_is_filled_again(rig, new_topic):
    source, target = new_topic(2), new_topic(2)
    source.publish(history(300))
    rig.once(*onward(source, target))
    target.recreate()
    sidecar = rig.sidecar(*onward(source, target))
    sidecar.caught_up(source)
    assert compacted(target) == source.expected()
    target.recreate()
    sidecar.wait_for(lambda status: status.store.rewinds > 0)
    sidecar.caught_up(source)
    assert compacted(target) == source.expected()


def test_a_second_writer_shuts_the_first_out(rig, new_topic):
    source, target = new_topic(2, "delete"), new_topic(2)
    deltas = history(2000)
    source.publish(deltas[:500])
    old = rig.sidecar(*onward(source, target))
    old.caught_up(source)
    new = rig.sidecar(*onward(source, target))
    new.caught_up(source)
    source.publish(deltas[500:1000])
    assert "another sidecar" in old.in_state("WAITING_FOR_STORE").store.problem
    new.caught_up(source)
    new.kill()
    source.publish(deltas[1000:])
    old.caught_up(source)
    assert compacted(target) == source.expected()
    assert versions_only_rise(target)


def test_kills_lose_and_repeat_nothing(rig, new_topic):
    source, target = new_topic(2, "delete"), new_topic(2)
    source.publish(history(4000))
    rng = random.Random(1)
    for _ in range(3):
        sidecar = rig.sidecar(*onward(source, target), "--batch-rows", 50)
        calls = rng.randrange(2, 10)
        sidecar.wait_for(lambda s, calls=calls: s.store.calls >= calls or s.ready)
        sidecar.kill()
    rig.once(*onward(source, target))
    assert compacted(target) == source.expected()
    assert versions_only_rise(target)


def test_a_record_that_the_topic_refuses_holds_and_progress_stays(rig, kafka, new_topic):
    source, target = new_topic(), new_topic()
    kafka.topics.delete(target.name)
    sidecar = rig.sidecar(*onward(source, target))
    assert "does not exist" in sidecar.in_state("WAITING_FOR_STORE").store.problem
    config = {"cleanup.policy": "compact", "max.message.bytes": "20000"}
    kafka.topics.create(target.name, 1, config)
    large = node("large", text=random.Random(1).randbytes(50_000).hex())
    source.publish([*nodes(5), large, *nodes(5, "after")])
    failure = sidecar.held("STORE_REJECTED")
    assert failure.offset == 5 and "max.message.bytes" in failure.reason
    assert compacted(target) == model(nodes(5))
    assert source.committed(f"graphsink-to-{target.name}") == [5]


def test_a_batch_of_small_records_fits_a_small_topic_limit(rig, kafka, new_topic):
    source, target = new_topic(), new_topic()
    kafka.topics.delete(target.name)
    kafka.topics.create(target.name, 1, {"cleanup.policy": "compact", "max.message.bytes": "20000"})
    rng = random.Random(1)
    deltas = [node(f"n{i}", text=rng.randbytes(500).hex()) for i in range(100)]
    sidecar = rig.sidecar(*onward(source, target), "--push", "--http", ":0")
    assert sidecar.http("/v1/records", json.dumps(deltas))[0] == 200
    assert compacted(target) == model(deltas)


def test_an_edge_id_with_other_endpoints_is_rejected(rig, new_topic):
    source, target = new_topic(1, "delete"), new_topic()
    source.publish([edge("e", "a", "T", "b"), edge("e", "a", "T", "c", 2)])
    result = rig.once(*onward(source, target), code=1)
    assert "offset 1" in result.stderr and "one record an id" in result.stderr


def test_a_consumer_publishes_any_bytes_in_order_keyed_by_subject(rig, new_topic):
    def handle(record):
        own = {"key": b"own", "headers": [{"name": "h", "value": b"\x00"}]}
        return produce(messages=[{"value": b"\xff" + record.value}, own])

    source, target = new_topic(1, "delete"), new_topic(1, "delete")
    source.send(("cart:1", str(i)) for i in range(50))
    consumer = Consumer(rig.address(), handle).start()
    for _ in range(2):
        rig.once(*onward(source, target), "--consumer", consumer.address)
    consumer.stop()
    subject = ("ce-subject", b"cart:1")
    expected = []
    for i in range(50):
        expected += [(b"cart:1", b"\xff%d" % i, [subject]), (b"own", None, [("h", b"\0"), subject])]
    assert [(r.key(), r.value(), r.headers()) for r in target.records()] == expected


def test_a_file_and_pushes_go_to_a_topic(rig, kafka, new_topic):
    target = new_topic(2)
    flags = ["--brokers", kafka.brokers, "--store", f"topic:{target.name}"]
    rig.once("--file", rig.file(history(200)), *flags)
    sidecar = rig.sidecar("--push", "--http", ":0", *flags)
    assert sidecar.http("/v1/records", json.dumps(node("pushed")))[0] == 200
    assert compacted(target) == model([*history(200), node("pushed")])
    assert "is a topic" in sidecar.ask("get", "pushed", code=1).stderr


@pytest.mark.parametrize("kind", ["file", "topic"])
def test_changed_rules_are_noticed_with_no_checkpoint_left(rig, kafka, new_topic, kind):
    source, target = new_topic(1, "delete"), new_topic(2)
    events = [json.dumps({"n": i % 3}) for i in range(12)]
    source.send((None, event) for event in events)
    file = ["--file", rig.file("\n".join(events)), "--brokers", kafka.brokers]

    def run(label, *more, code=0):
        nodes = {"n": {"id": "n:{n}", "labels": label}}
        rules = rig.file(json.dumps({"rules": [{"version": "offset", "nodes": nodes}]}), ".yaml")
        # A new group has no offsets, like one whose offsets have expired.
        read = file if kind == "file" else [*source.flags, "--group", target.name + rules.stem]
        flags = ["--mapping", rules, "--store", f"topic:{target.name}", "--batch-rows", 2]
        return rig.once(*read, *flags, *more, code=code).stderr

    run("Old")
    target.compact()
    assert "done: 0 applied" in run("Old")
    assert "other mapping rules" in run("New", code=1)
    run("New", "--name", "unrelated")
    target.recreate()
    run("New")
    assert all(json.loads(record.value())["labels"] == ["New"] for record in target.records())


def test_it_refuses_to_feed_itself(new_topic):
    topic = new_topic()
    assert "a topic that is read" in refusal("run", *onward(topic, topic))


def test_an_open_transaction_in_the_topic_is_named_and_waited_out(rig, new_topic):
    source, target = new_topic(), new_topic()
    source.publish(nodes(3))
    other = target.producer({"transactional.id": target.name})
    other.init_transactions(60)
    other.begin_transaction()
    other.produce(target.name, json.dumps(node("open")), "node:open")
    other.flush(60)
    sidecar = rig.sidecar(*onward(source, target), "--store-timeout", "3s")
    sidecar.wait_until(lambda: sidecar.logged("past offset 0, most likely because a transaction"))
    other.abort_transaction(60)
    sidecar.at(3)
    assert compacted(target) == source.expected()


def test_a_dead_group_coordinator_is_named_and_does_not_block_a_stop(rig):
    with Kafka() as kafka, Broker(kafka, 2) as coordinator:
        sources, targets = [Topic(kafka) for _ in "12"], [Topic(kafka) for _ in "12"]
        homes = {topic.name: 1 for topic in sources + targets}
        homes |= {"__transaction_state": 1, "__consumer_offsets": 2}
        admin = kafka.topics.admin()
        for name, node_id in homes.items():
            topic = NewTopic(name, 1, replica_assignment=[[node_id]])
            admin.create_topics([topic])[name].result(DEADLINE_SECONDS)
            kafka.topics.wait_for_leaders(name)
        del admin  # It would log the broker that it misses.
        stays = rig.sidecar(*onward(sources[0], targets[0]), "--store-timeout", "3s")
        leaves = rig.sidecar(*onward(sources[1], targets[1]), "--store-timeout", "10m")
        for source, sidecar in zip(sources, (stays, leaves), strict=True):
            source.publish(nodes(3))
            sidecar.at(3)

        coordinator.kill()
        for source in sources:
            source.publish(nodes(3, "later"))
        stays.wait_until(lambda: stays.logged("of group 'graphsink-to-"))
        assert leaves.stop() == 0
        coordinator.start()
        stays.at(6)
        assert compacted(targets[0]) == sources[0].expected()
        assert versions_only_rise(targets[0])
