"""Two sidecars: each with a store of its own, or both on a shared one."""

import threading

import pytest

from integration.support.deltas import history, node, nodes
from integration.support.model import exported, model
from integration.support.rig import SHORT_SESSION
from integration.support.sidecar import owned
from integration.support.store import Code


def member(rig, topic, address):
    return rig.sidecar(*topic.flags, "--store", address, "--name", topic.name, *SHORT_SESSION)


def split(first, second, partitions):
    """Waits until each has half of the partitions."""

    def even(status):
        other = second.status()
        mine, theirs = owned(status), owned(other) if other else set()
        return len(mine) == len(theirs) and sorted([*mine, *theirs]) == list(range(partitions))

    first.wait_for(even)


@pytest.fixture
def shared_store(rig):
    address = rig.address()
    rig.serve_store(address, "--shared")
    return address


@pytest.mark.parametrize("grouped", [False, True])
def test_private_stores_each_hold_the_whole_graph(rig, new_topic, grouped):
    topic = new_topic(4)
    group = ["--group", topic.name] if grouped else []
    sidecars = [rig.sidecar(*topic.flags, *group) for _ in range(2)]
    topic.publish(history(2000))
    for sidecar in sidecars:
        assert not sidecar.caught_up(topic).warnings
        assert sidecar.graph() == topic.expected()


def test_a_shared_store_has_its_partitions_split(rig, new_topic, shared_store):
    topic = new_topic(4)
    sidecars = [member(rig, topic, shared_store) for _ in range(2)]
    split(*sidecars, partitions=4)
    topic.publish(nodes(2000))
    for sidecar in sidecars:
        status = sidecar.caught_up(topic)
        assert status.counts.applied == sum(topic.ends()[number] for number in owned(status))
        assert sidecar.graph() == topic.expected()


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_the_survivor_takes_over(rig, new_topic, shared_store, ending):
    topic, deltas = new_topic(4), history(4000)
    first, second = (member(rig, topic, shared_store) for _ in range(2))
    split(first, second, partitions=4)
    topic.publish(deltas[:2000])
    getattr(first, ending)()
    topic.publish(deltas[2000:])
    assert owned(second.caught_up(topic)) == {0, 1, 2, 3}
    assert second.graph() == topic.expected()


def test_added_partitions_are_split_too(rig, new_topic, shared_store):
    topic = new_topic(2)
    sidecars = [member(rig, topic, shared_store) for _ in range(2)]
    split(*sidecars, partitions=2)
    topic.grow(4)
    topic.publish(nodes(500))
    split(*sidecars, partitions=4)
    sidecars[0].caught_up(topic)
    assert sidecars[0].graph() == topic.expected()


def test_a_rebalance_during_a_retry_loses_nothing(rig, new_topic):
    topic, store = new_topic(2), rig.store(shared=True, errors={"a50": Code.UNAVAILABLE})
    topic.publish(nodes(100, "a"), 0)
    topic.publish(nodes(100, "b"), 1)

    def committed_up_to_the_failure():
        committed = topic.committed(topic.name)
        assert (committed[0] or 0) <= 50
        return committed == [50, 100]

    first = member(rig, topic, store.address)
    first.wait_until(committed_up_to_the_failure)
    second = member(rig, topic, store.address)
    split(first, second, partitions=2)
    first.kill()
    second.wait_for(lambda status: committed_up_to_the_failure() and owned(status) == {0, 1})
    second.at(50, 100, state="HELD")
    store.errors.clear()
    second.wait_until(lambda: topic.committed(topic.name) == [100, 100])
    assert store.graph() == topic.expected()


def test_once_ends_at_the_offsets_of_its_start_despite_traffic(rig, new_topic):
    topic, done = new_topic(4), threading.Event()
    for partition in range(3):
        topic.publish(nodes(33_334, f"p{partition}-"), partition)
    topic.send([("node:nothing", None)], 2)
    preloaded = model(topic.published)

    def trickle():
        version = 0
        while not done.wait(0.02):
            version += 1
            topic.publish([node("busy", version)], 0)

    writer = threading.Thread(target=trickle)
    writer.start()
    try:
        replicas = [rig.sidecar(*topic.flags, "--once", "--export", "-") for _ in range(2)]
        assert [replica.exit_status() for replica in replicas] == [0, 0]
    finally:
        done.set()
        writer.join()
    for replica in replicas:
        assert exported(replica.output()).items() >= preloaded.items()


def test_once_on_a_shared_store_waits_for_every_partition(rig, new_topic):
    topic, store = new_topic(4), rig.store(shared=True, batch_rows=20, delay_seconds=(0.02, 0.02))
    topic.publish(history(2000))
    member(rig, topic, store.address).wait_until(lambda: store.calls)
    rig.once(*topic.flags, "--store", store.address, "--name", topic.name, *SHORT_SESSION)
    assert store.graph() == topic.expected()


@pytest.mark.parametrize("cause", ["STORE_FAILED", "GAP", "SOURCE_REPLACED"])
def test_once_does_not_wait_for_a_partition_that_another_sidecar_holds(rig, new_topic, cause):
    topic, store = new_topic(1, "delete"), rig.store(shared=True)
    flags = [*topic.flags, "--store", store.address, "--name", topic.name, *SHORT_SESSION]
    topic.publish(nodes(5))
    if cause == "STORE_FAILED":
        store.errors = {"n0": Code.INTERNAL}
    elif cause == "GAP":
        topic.remove_before(2)
    else:
        rig.once(*flags)
        topic.recreate()
        topic.publish(nodes(5))
    reason = member(rig, topic, store.address).held(cause).reason
    assert reason in rig.once(*flags, code=1).stderr.splitlines()[-1]
    # Only a blamed record counts as done.
    assert not member(rig, topic, store.address).in_state("HELD").ready
