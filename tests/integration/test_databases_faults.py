"""An outage blames nothing, and a delta that a database cannot hold is no outage."""

import random
import re
import time

import pytest

from integration.support.deltas import edge, history, key, node, nodes
from integration.support.model import model
from integration.support.protos import sink_pb, store_pb
from integration.support.ready_stores import serve, sink, store_status
from integration.support.waiting import wait_until

# Random, because PostgreSQL compresses an index's keys.
LONG = "x" + random.Random(1).randbytes(10_000).hex()[1:]

# Each delta, and a word for the field that a refusal must name.
ODD = {
    "long id": (node(LONG), "id"),
    "long start": (edge("e1", f"s{LONG}", "T", "a"), "from|id"),
    "long end": (edge("e2", "a", "T", f"e{LONG}"), "to|id"),
    "long edge id": (edge(LONG, "a", "T", "b"), "id"),
    "long id of few characters": (node("😀" * 2500), "id"),
    "long label": (node("l", 1, LONG), "label"),
    "long type": (edge("e3", "a", LONG, "b"), "type"),
    "long name": (node("m", **{LONG: 1}), "propert"),
    "long value": (node("v", text=LONG * 50), "propert"),
    "NUL in an id": (node("a\0", which=2), "id"),
    "NUL in an end": (edge("e4", "a", "T", "b\0"), "to|id"),
    "NUL in a value": (node("c", text="x\0y"), "propert"),
    "NUL in an array": (edge("e5", "a", "T", "b", texts=["x", "\0"]), "propert"),
    "NUL in a name": (node("d", **{"x\0y": 1}), "propert"),
    "empty name": (node("f", **{"": 1}), "propert"),
    "the layout's own label": (node("g", 1, "Element"), "label"),
    "lone surrogate": (node("h", text="\ud800"), "JSON|surrogate"),
}
NEVER_HELD = {"long id", "long start", "long end", "lone surrogate"}


def test_an_odd_delta_is_stored_whole_or_refused_by_name(rig, new_topic, database):
    topic = new_topic(len(ODD) + 1)
    topic.publish([node("a", which=1), *nodes(100)], len(ODD))
    stored, loads = list(topic.published), []
    for partition, (delta, _) in enumerate(ODD.values()):
        loads.append([*nodes(3, f"before{partition}-"), delta, *nodes(3, f"after{partition}-")])
        topic.publish(loads[-1], partition)

    def is_settled(status):
        partitions = status.partitions
        return partitions and all(p.failure.blamed or p.position == p.end > 0 for p in partitions)

    sidecar = sink(rig, database, topic)
    status = sidecar.wait_for(is_settled)
    refused = set()
    for (name, (delta, field)), load, partition in zip(
        ODD.items(), loads, status.partitions[:-1], strict=True
    ):
        failure = partition.failure
        stored += load[:3] if failure.blamed else load
        if failure.blamed:
            refused.add(name)
            assert failure.offset == 3, name
            assert failure.key.startswith(key(delta).partition("\0")[0][:8]), name
            assert re.search(field, failure.reason), f"{name}: {failure.reason}"
            assert len(failure.reason) < 1000, name
    assert refused >= NEVER_HELD
    assert not refused & {"long value", "the layout's own label"}
    assert (status.state, status.store.problem) == (sink_pb.SINK_STATE_HELD, "")
    assert sidecar.graph() == model(stored)


def test_one_refused_delta_is_found_in_tens_of_calls(rig, new_topic, database):
    topic, deltas = new_topic(2), nodes(1000)
    deltas[637] = node(LONG)
    topic.publish(deltas, 0)
    sidecar = sink(rig, database, topic)
    failure = sidecar.held("STORE_REJECTED")
    assert (failure.offset, failure.blamed) == (637, True)
    assert sidecar.status().store.calls < 100
    topic.publish(nodes(10, "other"), 1)
    sidecar.at(637, 10, state="HELD")
    assert sidecar.graph() == model([*deltas[:637], *nodes(10, "other")])


def test_only_the_refused_delta_is_dead_lettered(rig, new_topic, database):
    topic, dead_letters, deltas = new_topic(), new_topic(policy="delete"), nodes(1000)
    deltas[637] = node(LONG)
    topic.publish(deltas)
    sidecar = sink(rig, database, topic, "--dead-letter-topic", dead_letters.name)
    assert sidecar.caught_up(topic).counts.dead_lettered == 1
    assert [record.value() for record in dead_letters.records()] == [topic.records()[637].value()]
    assert sidecar.graph() == model(deltas[:637] + deltas[638:])


def blames_nothing(status):
    assert not any(partition.HasField("failure") for partition in status.partitions), status
    return True


def resumes(sidecar, topic):
    ends = topic.ends()
    sidecar.wait_for(lambda s: blames_nothing(s) and [p.position for p in s.partitions] == ends)
    assert sidecar.caught_up(topic).store.problem == ""
    assert sidecar.graph() == topic.expected()


@pytest.mark.parametrize(
    ("begin", "end"), [("stop", "start"), ("kill", "start"), ("freeze", "thaw")]
)
def test_an_outage_blames_and_loses_nothing(rig, new_topic, database, begin, end):
    topic, deltas = new_topic(4), history(10_000)
    topic.publish(deltas[:6000])
    dead_letters = new_topic(policy="delete")
    flags = ["--batch-rows", 100, "--store-timeout", "8s", "--dead-letter-topic", dead_letters.name]
    sidecar = sink(rig, database, topic, *flags)
    sidecar.wait_for(lambda status: status.counts.applied)
    stores = sidecar.descendants()
    getattr(database, begin)()
    topic.publish(deltas[6000:])
    away = sink_pb.SINK_STATE_WAITING_FOR_STORE
    assert sidecar.wait_for(lambda s: blames_nothing(s) and s.state == away).store.problem
    # A frozen database must outlast the call that it left hanging.
    until = time.monotonic() + (8 if begin == "freeze" else 1)
    sidecar.wait_for(lambda status: blames_nothing(status) and time.monotonic() > until)
    getattr(database, end)()
    resumes(sidecar, topic)
    assert sidecar.descendants() == stores
    assert dead_letters.ends() == [0]


def test_it_may_start_before_the_database(rig, new_topic, database):
    topic, address = new_topic(2), rig.address()
    topic.publish(history(200))
    database.kill()
    store = serve(rig, database, address)
    sidecar = rig.sidecar(*topic.flags, "--name", topic.name, "--store", address)
    report = store.wait_until(lambda: store_status(address))
    assert report.health == store_pb.HEALTH_NOT_SERVING
    assert report.detail
    sidecar.in_state("WAITING_FOR_STORE")
    database.start()
    resumes(sidecar, topic)


def test_a_wrong_password_is_one_line_without_it(rig, database):
    address, password = rig.address(), "hunter2-wrong"
    store = serve(rig, database, address, password=password)
    cause = re.compile("password|authentication", re.IGNORECASE)
    reports = []

    def asked_often():
        if (report := store_status(address)) and cause.search(report.detail):
            reports.append(report)
        return len(reports) == 5

    # It may exit, or wait for the password to be put right.
    wait_until(lambda: not store.running() or asked_often(), store.describe)
    assert store.running() or store.exit_status() != 0
    assert all(report.health == store_pb.HEALTH_NOT_SERVING for report in reports)
    said = (store.log() + store.output()).splitlines()
    assert len([line for line in said if cause.search(line)]) == 1, said
    assert len(said) <= 2, said  # The other says where it listens.
    assert password not in f"{said}{reports}"
