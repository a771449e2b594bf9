"""Reading topics as Kafka really serves them."""

import json

import pytest

from integration.support.deltas import history, key, node, nodes
from integration.support.model import exported, model


@pytest.mark.parametrize("codec", ["none", "gzip", "snappy", "lz4", "zstd"])
def test_every_codec(rig, new_topic, codec):
    topic = new_topic(2)
    topic.publish(history(2000), codec=codec)
    assert exported(rig.once(*topic.flags, "--export", "-").stdout) == topic.expected()


def test_several_topics_make_one_graph(rig, new_topic, reference_store):
    first, second, deltas = new_topic(2), new_topic(3), history(2000)
    first.publish(deltas[:1000])
    second.publish(deltas[1000:])
    sidecar = rig.sidecar(*first.flags, "--topic", second.name, *reference_store)
    status = sidecar.wait_for(lambda status: sum(p.position for p in status.partitions) == 2000)
    assert {source.name for source in status.sources} == {first.name, second.name}
    assert sidecar.graph() == model(deltas)


def test_added_partitions_are_read(rig, new_topic):
    topic = new_topic()
    topic.publish(nodes(10))
    sidecar = rig.sidecar(*topic.flags)
    sidecar.caught_up(topic)
    topic.grow(3)
    topic.publish(nodes(100, "later"))
    assert len(sidecar.caught_up(topic).partitions) == 3
    assert sidecar.graph() == topic.expected()


def test_once_on_an_empty_topic(rig, new_topic):
    assert rig.once(*new_topic(3).flags, "--export", "-").stdout == ""


def test_idle_timeout_ends_a_run_that_has_caught_up(rig, new_topic):
    topic = new_topic(2)
    topic.publish(history(200))
    sidecar = rig.sidecar(*topic.flags, "--idle-timeout", "3s", "--export", "-")
    assert sidecar.exit_status() == 0
    assert exported(sidecar.output()) == topic.expected()


def test_transactions_leave_no_lag_and_nothing_aborted(rig, new_topic):
    topic = new_topic()
    sidecar = rig.sidecar(*topic.flags, "--group", topic.name)
    producer = topic.producer({"transactional.id": topic.name})
    producer.init_transactions(60)
    for deltas, end in [
        (nodes(10), producer.commit_transaction),
        (nodes(5, "aborted"), producer.abort_transaction),
    ]:
        producer.begin_transaction()
        for delta in deltas:
            producer.produce(topic.name, json.dumps(delta), key(delta))
        producer.flush(60)
        end(60)
    # Each transaction's marker takes an offset.
    status = sidecar.at(17)
    assert (status.lag, status.counts.applied) == (0, 10)
    sidecar.wait_until(lambda: topic.committed(topic.name) == [17])
    assert sidecar.graph() == model(nodes(10))
    assert exported(rig.once(*topic.flags, "--export", "-").stdout) == model(nodes(10))


def test_a_rebuild_after_compaction_equals_the_live_store(rig, new_topic):
    topic = new_topic(2)
    live = rig.sidecar(*topic.flags)
    topic.publish(history(4000, ordered=True))
    live.caught_up(topic)
    topic.compact()
    rebuilt = rig.sidecar(*topic.flags)
    status = rebuilt.caught_up(topic)
    assert status.counts.applied < 1001
    assert rebuilt.graph() == live.graph() == topic.expected()
    # The offsets that compaction left unused are no cause for alarm.
    assert not status.warnings
    assert not rebuilt.logged(" error ") + rebuilt.logged(" warning ")


def test_an_open_transaction_is_neither_applied_nor_waited_for(rig, new_topic):
    topic = new_topic()
    topic.publish(nodes(3))
    producer = topic.producer({"transactional.id": topic.name})
    producer.init_transactions(60)
    producer.begin_transaction()
    producer.produce(topic.name, json.dumps(node("open")), "node:open")
    producer.flush(60)
    assert exported(rig.once(*topic.flags, "--export", "-").stdout) == topic.expected()
    sidecar = rig.sidecar(*topic.flags)
    sidecar.at(3)
    producer.commit_transaction(60)
    assert sidecar.at(5).counts.applied == 4
