"""A log that was cut back holds its partition, also once it has grown past the checkpoint again."""

import json
import os
import signal

import pytest
from confluent_kafka.cimpl import NewTopic

from harness.cluster import Broker
from harness.kafka import Kafka
from integration.support.database import Database
from integration.support.deltas import key, node, nodes
from integration.support.model import model
from integration.support.topic import Topic
from integration.support.waiting import DEADLINE_SECONDS, wait_until


class Sink:
    """A topic, and a store that outlives its sidecars."""

    def __init__(self, rig, topic):
        self.topic, self.store, self._rig = topic, rig.store(), rig
        self.flags = [*topic.flags, "--store", self.store.address]

    def once(self, *flags, code=0):
        return self._rig.once(*self.flags, *flags, code=code)

    def start(self):
        sidecar = self._rig.sidecar(*self.flags)
        sidecar.caught_up(self.topic)
        return sidecar

    def set_mark(self, mark):
        database = self.store.snapshot()
        (checkpoint,) = database.checkpoints.values()
        checkpoint.mark = mark
        self.store.restore(database)


def transact(topic, deltas, commit=True):
    producer = topic.producer({"transactional.id": topic.name})
    producer.init_transactions()
    producer.begin_transaction()
    for delta in deltas:
        producer.produce(topic.name, json.dumps(delta), key(delta))
    producer.flush()
    end = topic.ends()[0]
    producer.commit_transaction() if commit else producer.abort_transaction()
    wait_until(lambda: topic.ends()[0] > end, lambda: "the transaction has no marker")
    topic.published += deltas if commit else []


def test_a_broker_that_is_restored_from_a_backup(rig):
    with Kafka() as kafka:
        sinks = stopped, transactional, frozen, running = [Sink(rig, Topic(kafka)) for _ in "1234"]
        untouched = Sink(rig, Topic(kafka))
        for sink in (*sinks, untouched):
            sink.topic.create()
            sink.topic.publish(nodes(10, "kept"))
        kafka.back_up()
        for sink in (stopped, frozen, running):
            sink.topic.publish(nodes(10, "lost"))
        transact(transactional.topic, nodes(10, "lost"))
        for sink in (stopped, transactional):
            sink.once()
        unaware, aware, bystander = frozen.start(), running.start(), untouched.start()

        os.kill(unaware.pid, signal.SIGSTOP)
        try:
            kafka.restore()
            assert aware.held("SOURCE_REPLACED").offset == 20
            for sink in (*sinks, untouched):
                sink.topic.publish(nodes(30, "anew"))
        finally:
            os.kill(unaware.pid, signal.SIGCONT)

        for sink in (stopped, transactional):
            log = sink.once(code=1).stderr
            assert "cut back" in log and "--sink-version 2" in log
        assert "cut back" in unaware.held("SOURCE_REPLACED").reason
        aware.held("SOURCE_REPLACED", attempts=aware.held("SOURCE_REPLACED").attempts + 1)
        for sink in sinks:
            assert sink.store.graph() == model(nodes(10, "kept") + nodes(10, "lost"))
        bystander.caught_up(untouched.topic)
        assert untouched.store.graph() == untouched.topic.expected()

        # Each piece of the message's advice works.
        stopped.once("--sink-version", 2)
        assert stopped.store.graph() == stopped.topic.expected()
        frozen.store.restore(Database())
        unaware.wait_for(lambda status: status.ready and status.partitions[0].position == 40)
        assert frozen.store.graph() == model(nodes(10, "kept") + nodes(30, "anew"))


def test_leaders_that_are_killed(rig):
    with Kafka() as kafka, Broker(kafka, 2) as first, Broker(kafka, 3) as second:
        sinks = running, stopped, compacted = [Sink(rig, Topic(kafka)) for _ in "123"]
        admin = kafka.topics.admin()
        config = {"cleanup.policy": "compact", "unclean.leader.election.enable": "true"}
        for sink in sinks:
            topic = NewTopic(sink.topic.name, 1, replica_assignment=[[2, 3]], config=config)
            admin.create_topics([topic])[sink.topic.name].result(DEADLINE_SECONDS)
            kafka.topics.wait_for_leaders(sink.topic.name)
            sink.topic.publish(nodes(10, "kept"))
            sink.once()
        del admin  # It would log each broker that it misses.
        sidecar = running.start()

        def wait_for_leader(node_id):
            def leaders():
                topics = kafka.topics.admin().list_topics(timeout=DEADLINE_SECONDS).topics
                return {topics[sink.topic.name].partitions[0].leader for sink in sinks}

            wait_until(lambda: leaders() == {node_id}, lambda: f"the leaders are {leaders()}")

        # A follower that has everything takes over.
        first.kill()
        wait_for_leader(3)
        for sink in sinks:
            sink.topic.publish(nodes(10, "lost"))
        for sink in (stopped, compacted):
            sink.once()
        assert sidecar.at(20).counts.applied == 10
        assert not sidecar.logged("held")

        # One that has half takes over.
        second.kill()
        wait_for_leader(-1)
        first.start()
        wait_for_leader(2)
        for sink in (running, stopped):
            sink.topic.publish(nodes(30, "anew"))
        # The record at the place of the last one that was read is compacted away.
        compacted.topic.publish([node("missed"), *(node("busy", i) for i in range(30))])
        compacted.topic.compact()

        assert sidecar.held("SOURCE_REPLACED").offset == 20
        for sink in (stopped, compacted):
            assert "cut back" in sink.once(code=1).stderr
        for sink in sinks:
            assert sink.store.graph() == model(nodes(10, "kept") + nodes(10, "lost"))


def compaction_takes_the_last_record(topic):
    topic.publish([node("n9", 2)])
    topic.compact()


def retention_takes_all_that_was_read(topic):
    topic.remove_before(10)


def retention_leaves_only_the_last_record(topic):
    topic.remove_before(9)


@pytest.mark.parametrize(
    ("policy", "loss"),
    [
        ("compact", compaction_takes_the_last_record),
        ("delete", retention_takes_all_that_was_read),
        ("delete", retention_leaves_only_the_last_record),
    ],
)
def test_records_that_are_removed_are_no_cut(rig, new_topic, policy, loss):
    sink = Sink(rig, new_topic(1, policy))
    sink.topic.publish(nodes(10))
    sink.once()
    loss(sink.topic)
    assert "held" not in sink.once().stderr
    sink.topic.publish(nodes(5, "later"))
    assert "done: 5 applied, 0 stale" in sink.once().stderr
    assert sink.store.graph() == sink.topic.expected()


@pytest.mark.parametrize("aborted", [3, 100])
def test_markers_and_aborted_records_at_the_checkpoint_are_no_cut(rig, new_topic, aborted):
    sink = Sink(rig, new_topic())
    for round in range(2):
        transact(sink.topic, nodes(5, f"r{round}-"))
        transact(sink.topic, nodes(aborted, "aborted"), commit=False)
        assert "done: 5 applied, 0 stale" in sink.once().stderr
    assert "done: 0 applied, 0 stale" in sink.once().stderr
    assert sink.store.graph() == sink.topic.expected()


@pytest.mark.parametrize("gap", [0, 40, 2**40])
def test_a_mark_that_is_only_a_gap_still_opens(rig, new_topic, gap):
    sink = Sink(rig, new_topic())
    sink.topic.publish(nodes(10))
    sink.once()
    sink.set_mark(gap)
    for round in range(2):
        sink.topic.publish(nodes(5, f"r{round}-"))
        sidecar = sink.start()
        (partition,) = sidecar.status().partitions
        assert (partition.gap, partition.counts.applied, partition.counts.stale) == (gap, 5, 0)
        sidecar.stop()


def test_the_mark_is_as_the_docs_give_it(rig, new_topic):
    sink = Sink(rig, new_topic())
    producer = sink.topic.producer()
    value = '{"kind":"node","id":"a","version":1}'
    producer.produce(sink.topic.name, value, "node:a", timestamp=4_000_000_000)
    producer.flush()
    sink.once()
    (checkpoint,) = sink.store.snapshot().checkpoints.values()
    # XXH3-64 of `node:a`, seeded with 4000000000 xor 36 * 2^42, ends in these bits.
    assert checkpoint.mark == -(2**63) + (1 << 58) + (0x0598 << 32)
