"""A topic that has lost records never leaves the store silently incomplete."""

import pytest

from integration.support.database import Database
from integration.support.deltas import nodes
from integration.support.model import model
from integration.support.programs import graphsink


def test_removed_records_hold_their_partition_until_accepted(rig, new_topic):
    topic, store = new_topic(2, "delete"), rig.store()
    topic.publish(nodes(100, "a"), 0)
    topic.publish(nodes(100, "b"), 1)
    topic.remove_before(40)
    flags = [*topic.flags, "--store", store.address]

    sidecar = rig.sidecar(*flags)
    reason = sidecar.held("GAP").reason
    assert "0 to 39" in reason and "--accept-gap" in reason
    sidecar.at(0, 100, state="HELD")
    assert sidecar.stop() == 0
    assert "--accept-gap" in rig.once(*flags, code=1).stderr

    for accept in (["--accept-gap"], []):
        sidecar = rig.sidecar(*flags, *accept)
        status = sidecar.caught_up(topic)
        assert [partition.gap for partition in status.partitions] == [40, 0]
        assert any("incomplete" in warning for warning in status.warnings)
        assert sidecar.stop() == 0
    assert store.graph() == model(topic.published[40:])


def test_accept_gap_crosses_a_partition_that_lost_everything(rig, new_topic):
    topic = new_topic(1, "delete")
    topic.publish(nodes(10))
    topic.remove_before(10)
    assert rig.sidecar(*topic.flags, "--accept-gap").at(10).partitions[0].gap == 10


@pytest.mark.parametrize(("removed", "code"), [(50, 0), (51, 1)])
def test_only_records_that_the_store_never_had_are_a_gap(rig, new_topic, removed, code):
    topic, store, deltas = new_topic(1, "delete"), rig.store(), nodes(100)
    topic.publish(deltas[:50])
    rig.once(*topic.flags, "--store", store.address)
    topic.publish(deltas[50:])
    topic.remove_before(removed)
    rig.once(*topic.flags, "--store", store.address, code=code)
    assert store.graph() == model(deltas[:50] if code else deltas)


def test_a_checkpoint_past_the_end_is_held(rig, new_topic):
    topic, store = new_topic(), rig.store()
    topic.publish(nodes(10))
    flags = [*topic.flags, "--store", store.address]
    rig.once(*flags)
    database = store.snapshot()
    (checkpoint,) = database.checkpoints.values()
    checkpoint.position = 500
    store.restore(database)
    sidecar = rig.sidecar(*flags, "--accept-gap")
    reason = sidecar.held("SOURCE_REPLACED").reason
    assert "past the end" in reason and "--sink-version 2" in reason
    rig.once(*flags, code=1)

    # Reading on from the checkpoint would skip what has come since.
    topic.publish(nodes(600))
    tries = sidecar.held("SOURCE_REPLACED").attempts
    assert sidecar.held("SOURCE_REPLACED", attempts=tries + 2).offset == 500


@pytest.mark.parametrize("running", [True, False], ids=["running", "stopped"])
@pytest.mark.parametrize("count", [150, 10])
def test_a_recreated_topic_is_held(rig, new_topic, running, count):
    topic, store = new_topic(), rig.store()
    topic.publish(nodes(100, "old"))
    flags = [*topic.flags, "--store", store.address]
    sidecar = rig.sidecar(*flags)
    sidecar.caught_up(topic)
    if not running:
        sidecar.stop()
    topic.recreate()
    topic.publish(nodes(count, "new"))
    if not running:
        sidecar = rig.sidecar(*flags)

    status = sidecar.wait_for(
        lambda status: any("and re-created" in p.failure.reason for p in status.partitions)
    )
    assert "--sink-version 2" in status.partitions[0].failure.reason
    assert store.graph() == model(nodes(100, "old"))
    sidecar.stop()
    rig.once(*flags, "--sink-version", 2)
    assert store.graph() == model(nodes(100, "old") + nodes(count, "new"))


@pytest.mark.parametrize("policy", ["delete", "compact,delete"])
def test_a_topic_that_is_not_compacted_is_warned_of_until_it_is(rig, new_topic, policy):
    topic = new_topic(1, policy)
    sidecar = rig.sidecar(*topic.flags)
    (warning,) = sidecar.caught_up(topic).warnings
    assert "not compacted" in warning
    # The warning's own advice ends it.
    graphsink(*warning.partition("run: graphsink ")[2].split())
    sidecar.wait_for(lambda status: not status.warnings)
    assert len(sidecar.logged("not compacted")) == 1


def test_emptying_the_store_rebuilds_it_from_a_recreated_topic(rig, new_topic):
    topic, store = new_topic(2), rig.store()
    topic.publish(nodes(100, "old"))
    sidecar = rig.sidecar(*topic.flags, "--store", store.address)
    sidecar.caught_up(topic)
    topic.recreate()
    topic.publish(nodes(30, "new"))
    sidecar.held("SOURCE_REPLACED")
    store.restore(Database())
    sidecar.caught_up(topic)
    assert store.graph() == topic.expected()


def test_a_wiped_store_that_cannot_be_refilled_is_held(rig, new_topic):
    topic, store = new_topic(1, "delete"), rig.store()
    topic.publish(nodes(100))
    sidecar = rig.sidecar(*topic.flags, "--store", store.address)
    sidecar.caught_up(topic)
    topic.remove_before(40)
    store.restore(Database())
    assert "0 to 39" in sidecar.held("GAP").reason
    assert store.graph() == {}
