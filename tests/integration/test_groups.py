"""Group offsets are written for lag monitors, and never decide where reading starts."""

import signal

import pytest

from integration.support.deltas import history, nodes


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "SIGINT"])
def test_a_signal_mid_stream_commits_what_the_store_has_and_exits_0(rig, new_topic, how):
    topic, store = new_topic(2), rig.store(batch_rows=20, delay_seconds=(0.01, 0.01))
    topic.publish(nodes(2000))
    sidecar = rig.sidecar(*topic.flags, "--store", store.address, "--group", topic.name)
    sidecar.wait_for(lambda s: s.partitions and all(p.position for p in s.partitions))
    assert sidecar.stop(how) == 0
    saved = sorted((c.key.partition, c.position) for c in store.snapshot().checkpoints.values())
    assert list(enumerate(topic.committed(topic.name))) == saved


def test_sigterm_exits_0_while_the_store_hangs(rig, new_topic):
    topic, store = new_topic(), rig.store(blocked=True)
    topic.publish(nodes(10))
    flags = ["--store", store.address, "--store-timeout", "1h", "--group", topic.name]
    sidecar = rig.sidecar(*topic.flags, *flags)
    sidecar.wait_until(lambda: store.calls)
    assert sidecar.stop() == 0
    assert not topic.committed(topic.name)[0]


@pytest.mark.parametrize(
    ("shared", "grouped", "commits"),
    [(False, False, False), (False, True, True), (True, False, True)],
)
def test_offsets_need_a_group_or_a_shared_store(rig, new_topic, shared, grouped, commits):
    topic, store = new_topic(2), rig.store(shared=shared)
    topic.publish(nodes(100))
    naming = ["--group" if grouped else "--name", topic.name]
    sidecar = rig.sidecar(*topic.flags, "--store", store.address, *naming)
    assert sidecar.caught_up(topic).group == (topic.name if commits else "")
    assert sidecar.stop() == 0
    assert topic.committed(topic.name) == (topic.ends() if commits else [None, None])


def test_committed_offsets_do_not_keep_an_empty_store_empty(rig, new_topic):
    topic, store = new_topic(2), rig.store()
    topic.publish(nodes(100))
    rig.once(*topic.flags, "--group", topic.name)
    assert topic.committed(topic.name) == topic.ends()
    rig.once(*topic.flags, "--group", topic.name, "--store", store.address)
    assert store.graph() == topic.expected()


def test_a_higher_sink_version_reads_all_again_under_a_new_group(rig, new_topic):
    topic, store = new_topic(2), rig.store()
    topic.publish(history(1000))
    flags = [*topic.flags, "--store", store.address, "--group", topic.name]
    rig.once(*flags)
    sidecar = rig.sidecar(*flags, "--sink-version", 2)
    status = sidecar.caught_up(topic)
    assert (status.version, status.counts.applied, status.counts.stale) == (2, 0, 1000)
    assert status.group == f"{topic.name}-v2"
    sidecar.wait_until(lambda: topic.committed(status.group) == topic.ends())
    assert store.graph() == topic.expected()
