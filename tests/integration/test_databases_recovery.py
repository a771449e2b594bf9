"""A database that has lost its graph is filled again."""

import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from integration.support.deltas import edge, history, node, nodes
from integration.support.model import exported, model
from integration.support.programs import graphsink
from integration.support.protos import sink_pb, store_pb
from integration.support.ready_stores import delete, serve, sink, store_status, wait_for_graph


@pytest.fixture
def topic(new_topic):
    topic = new_topic(4)
    topic.publish(history(1000))
    return topic


def test_it_is_refilled_each_time_it_is_emptied_while_the_topic_is_idle(rig, topic, database):
    sidecar = sink(rig, database, topic)
    sidecar.caught_up(topic)
    for what in ("elements and checkpoints", "elements", "elements in bulk", "elements"):
        print("deleting", what)
        delete(database, what)
        wait_for_graph(sidecar, topic.expected())
        sidecar.caught_up(topic)


def test_it_is_refilled_when_its_schema_has_gone_too(rig, topic, database):
    sidecar = sink(rig, database, topic)
    sidecar.caught_up(topic)
    database.reset()
    wait_for_graph(sidecar, topic.expected())


def test_elements_deleted_while_no_sidecar_runs_come_back(rig, topic, database):
    assert sink(rig, database, topic, "--once").exit_status() == 0
    delete(database, "elements")
    topic.publish([node("new")])
    sidecar = sink(rig, database, topic, "--once", "--export", "-")
    assert sidecar.exit_status() == 0
    assert exported(sidecar.output()) == topic.expected()


def test_every_sink_of_an_emptied_database_refills_it(rig, new_topic, topic, database):
    other = new_topic()
    other.publish(nodes(100, "other"))
    assert sink(rig, database, other, "--once").exit_status() == 0
    sidecar = sink(rig, database, topic)
    sidecar.caught_up(topic)
    delete(database, "elements")
    wait_for_graph(sidecar, topic.expected())
    # It starts on a database that is no longer empty.
    assert sink(rig, database, other, "--once").exit_status() == 0
    assert sidecar.graph() == topic.expected() | other.expected()


@pytest.mark.parametrize("what", ["elements and checkpoints", "elements"])
def test_it_is_refilled_when_emptied_while_deltas_flow(rig, topic, database, what):
    sidecar = sink(rig, database, topic)
    sidecar.caught_up(topic)
    enough = threading.Event()

    def flow():
        # Each round rewrites the old nodes, so that soon after the deletion most are there again.
        for version in itertools.takewhile(lambda _: not enough.wait(0.02), itertools.count(1000)):
            rewritten = [node(f"n{i}", version) for i in range(100)]
            topic.publish([*rewritten, edge(f"new{version}", "n0", "NEW", f"new{version}")])

    def wait_for_more():
        before = sidecar.status().counts.applied
        sidecar.wait_for(lambda status: status.counts.applied >= before + 300)

    with ThreadPoolExecutor(1) as pool:
        flowing = pool.submit(flow)
        try:
            wait_for_more()
            delete(database, what)
            wait_for_more()
        finally:
            enough.set()
        flowing.result()
    wait_for_graph(sidecar, topic.expected())


def test_an_older_copy_is_brought_up_to_date(rig, new_topic, database):
    topic, deltas = new_topic(4), nodes(1000)
    topic.publish(deltas[:400])
    assert sink(rig, database, topic, "--once").exit_status() == 0
    database.back_up()
    topic.publish(deltas[400:])
    sidecar = sink(rig, database, topic)
    assert sidecar.caught_up(topic).counts.applied == 600
    database.restore()
    wait_for_graph(sidecar, topic.expected())
    counts = sidecar.caught_up(topic).counts
    assert (counts.applied, counts.stale) == (1200, 0)


def test_verify_repairs_a_new_an_emptied_and_a_damaged_database(rig, topic, database):
    address = rig.address()
    store = serve(rig, database, address)
    store.wait_until(lambda: (r := store_status(address)) and r.health == store_pb.HEALTH_SERVING)

    def verify(*flags):
        command = ["verify", *topic.flags, "--wait", "100ms", "--store", address]
        return graphsink(*command, *flags).stdout

    assert "missing" in verify("--repair")
    for what in ("elements", "some"):
        delete(database, what)
        assert "missing" in verify("--repair")
    assert verify() == ""


def test_a_push_neither_hides_a_deletion_nor_looks_like_one(rig, topic, database):
    def push(deltas):
        pusher = rig.sidecar("--push", "--", database.store, env=database.variables())
        pusher.in_state("CAUGHT_UP")
        records = [{"value": json.dumps(delta).encode()} for delta in deltas]
        pusher.call("Ingest", sink_pb.IngestRequest(records=records))
        pusher.stop()

    def read_again():
        sidecar = sink(rig, database, topic)
        counts = sidecar.caught_up(topic).counts
        assert sidecar.graph() == topic.expected() | model(pushed)
        sidecar.stop()
        return counts.applied + counts.stale > 0

    pushed = [node("pushed"), edge("pushed", "pushed", "T", "pushed")]
    push(pushed)
    assert read_again()
    push(pushed)
    assert not read_again()
    delete(database, "elements")
    push(pushed)  # These were the witnesses.
    assert read_again()


def test_a_raised_version_restores_a_partial_deletion(rig, topic, database):
    assert sink(rig, database, topic, "--once").exit_status() == 0
    delete(database, "some")
    # With no topic to read, this one only exports.
    command = ["run", "--once", "--file", "-", "--listen", rig.address(), "--export", "-"]
    left = exported(graphsink(*command, "--", database.store, env=database.variables()).stdout)
    assert 0 < len(left) < len(topic.expected())
    sidecar = sink(rig, database, topic, "--sink-version", 2)
    sidecar.caught_up(topic)
    assert sidecar.graph() == topic.expected()
