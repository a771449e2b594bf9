"""Hubs and backlogs."""

import json
import re
from pathlib import Path

from integration.support.deltas import edge, node, nodes
from integration.support.sidecar import positions_of

MEMORY_BOUND_BYTES = 256_000_000


def own_memory(process):
    """Resident bytes, less the libraries' pages that every process shares."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s+(\d+) kB", status)[1]) * 1024


def large_records(prefix, count):
    text = "x" * 175_000
    for version in range(count):
        # Few ids, so that the test's store stays small, but enough to fill a batch.
        id = f"{prefix}-{version % 8}"
        yield f"node:{id}", json.dumps(node(id, version, text="")).replace('""', f'"{text}"')


def test_hub_nodes_and_their_replay(rig, new_topic):
    topic, address = new_topic(4), rig.address()
    topic.publish(edge(f"spoke{i}", "hub", "HAS", f"leaf{i}") for i in range(200_000))
    topic.publish(edge(f"twin{i}", "hub", "HAS", "leaf0") for i in range(20_000))
    rig.serve_store(address)
    rig.once(*topic.flags, "--store", address)
    replay = rig.sidecar(*topic.flags, "--store", address, "--sink-version", 2)
    status = replay.caught_up(topic)
    assert (status.counts.applied, status.counts.stale) == (0, 220_000)
    assert (status.store.report.node_count, status.store.report.edge_count) == (200_001, 220_000)
    assert not replay.graph().items() ^ topic.expected().items()


def test_memory_is_bounded_on_a_backlog_of_1_gb(rig, new_topic):
    topic = new_topic(32)
    for partition in range(32):
        topic.send(large_records(partition, 180), partition, "zstd")
    store = rig.store(blocked=True, keeps_calls=False, concurrency=2)
    sidecar = rig.sidecar(*topic.flags, "--store", store.address)
    samples = []

    def sample():
        samples.append(own_memory(sidecar))
        return samples

    sidecar.wait_for(lambda status: status.lag == 32 * 180)
    sidecar.wait_until(lambda: len(sample()) > 100)
    store.blocked, store.delay_seconds = False, (0.005, 0.005)
    status = sidecar.wait_for(lambda status: sample() and status.lag == 0)
    assert status.counts.applied == 32 * 180
    assert max(samples) < MEMORY_BOUND_BYTES


def test_one_partitions_backlog_does_not_keep_anothers_waiting(rig, new_topic):
    topic, count = new_topic(3), 40_000
    for partition in range(3):
        topic.publish((node(f"{partition}-{i}", text="x" * 600) for i in range(count)), partition)
    # At this pace each partition takes more than one turn.
    store = rig.store(delay_seconds=(0.35, 0.35))
    sidecar = rig.sidecar(*topic.flags, "--store", store.address, "--readers", 1)
    status = sidecar.wait_for(lambda status: count in positions_of(status))
    assert min(positions_of(status)) > count / 3
    store.delay_seconds = (0, 0)
    counts = sidecar.caught_up(topic).counts
    assert (counts.applied, counts.stale) == (3 * count, 0)
    assert store.graph() == topic.expected()


def test_the_100_mb_behind_a_held_record_stay_out_of_memory(rig, new_topic):
    topic = new_topic(3)
    topic.publish(nodes(5), 1)
    topic.send([("node:bad", '{"kind":'), *large_records("behind", 600)], 1, "zstd")
    sidecar = rig.sidecar(*topic.flags)
    for attempts in range(1, 6):
        sidecar.held("BROKEN_RULE", partition=1, attempts=attempts)
        assert own_memory(sidecar) < 100_000_000
