"""The store's checkpoints bring it back to the whole graph, whatever dies."""

import json

from integration.support.database import Database
from integration.support.deltas import history, nodes
from integration.support.model import exported
from integration.support.programs import graphsink
from integration.support.protos import sink_pb
from integration.support.store_process import COMMAND


def test_a_sidecar_killed_mid_stream_resumes_from_the_checkpoints(rig, new_topic):
    topic = new_topic(4)
    topic.publish(history(6000))
    store = rig.store(batch_rows=25, concurrency=2, delay_seconds=(0.005, 0.01))
    for calls in (10, 30, 50):
        sidecar = rig.sidecar(*topic.flags, "--store", store.address)
        sidecar.wait_until(lambda calls=calls: len(store.calls) >= calls)
        sidecar.kill()
    store.delay_seconds = (0, 0)
    counts = rig.sidecar(*topic.flags, "--store", store.address).caught_up(topic).counts
    assert 0 < counts.applied + counts.stale < 6000
    assert store.graph() == topic.expected()


def test_a_store_killed_mid_stream_is_refilled(rig, new_topic):
    topic, address, dump = new_topic(4), rig.address(), rig.path()
    topic.publish(history(6000))
    slow = json.dumps({"batch_rows": 20, "delay_seconds": [0.1, 0.1]})
    store = rig.process(*COMMAND, "--switches", slow, env={"GRAPHSINK_STORE": address})
    sidecar = rig.sidecar(*topic.flags, "--store", address)
    assert sidecar.wait_for(lambda status: status.store.calls > 3).lag > 0
    store.kill()
    store = rig.process(*COMMAND, "--dump", dump, env={"GRAPHSINK_STORE": address})
    assert sidecar.caught_up(topic).store.rewinds > 0
    assert store.stop() == 0
    assert exported(dump.read_text()) == topic.expected()


def test_a_store_that_restarts_empty_while_the_topic_is_idle_refills(rig, new_topic):
    topic, address = new_topic(3), rig.address()
    topic.publish(nodes(1000))
    store = rig.serve_store(address)
    sidecar = rig.sidecar(*topic.flags, "--store", address, "--group", topic.name)
    sidecar.caught_up(topic)

    def refilled():
        return exported(graphsink("export", "--address", address).stdout) == topic.expected()

    for _ in range(3):
        store.kill()
        store = rig.serve_store(address)
        # Not through the status, since asking for it makes the sidecar look at the store.
        sidecar.wait_until(refilled)
    assert sidecar.caught_up(topic).counts.applied == 4000


def test_a_store_restored_from_a_backup_is_refilled_from_there(rig, new_topic):
    topic, store, deltas = new_topic(), rig.store(), nodes(1000)
    sidecar = rig.sidecar(*topic.flags, "--store", store.address, "--group", topic.name)
    topic.publish(deltas[:400])
    sidecar.caught_up(topic)
    backup = store.snapshot()
    topic.publish(deltas[400:])
    sidecar.caught_up(topic)
    store.restore(backup)
    sidecar.wait_until(lambda: store.graph() == topic.expected())
    status = sidecar.caught_up(topic)
    assert (status.store.rewinds, status.counts.applied, status.counts.stale) == (1, 1600, 0)


def test_a_wiped_store_is_never_called_caught_up(rig, new_topic):
    topic, store = new_topic(2), rig.store()
    topic.publish(nodes(1000))
    sidecar = rig.sidecar(*topic.flags, "--store", store.address)
    sidecar.caught_up(topic)
    store.blocked = True
    store.restore(Database())
    status = sidecar.status()
    assert (status.state, status.lag) == (sink_pb.SINK_STATE_CATCHING_UP, 1000)
    store.blocked = False
    sidecar.caught_up(topic)
    assert store.graph() == topic.expected()


def test_a_store_wiped_mid_stream_is_refilled(rig, new_topic):
    topic, store = new_topic(2), rig.store(batch_rows=20, delay_seconds=(0.005, 0.005))
    topic.publish(history(3000))
    sidecar = rig.sidecar(*topic.flags, "--store", store.address)
    sidecar.wait_until(lambda: len(store.calls) > 10)
    store.restore(Database())
    sidecar.caught_up(topic)
    assert store.graph() == topic.expected()
    assert not sidecar.logged("held")


def test_a_restart_against_a_full_store_sends_nothing(rig, new_topic):
    topic, store = new_topic(2), rig.store()
    topic.publish(nodes(100))
    rig.once(*topic.flags, "--store", store.address)
    store.calls.clear()
    rig.once(*topic.flags, "--store", store.address)
    assert store.calls == []


def test_changed_rules_stop_a_sink_at_any_version_and_under_any_file_name(rig, new_topic):
    def mapping(label):
        rule = {"version": 1, "nodes": {"n": {"id": "n:{k}", "labels": label}}}
        return ["--mapping", rig.file(json.dumps({"rules": [rule]}), ".yaml")]

    topic, store = new_topic(), rig.store()
    topic.send([("k", '{"k":1}')])
    flags = [*topic.flags, "--store", store.address]
    rig.once(*flags, *mapping("Old"))
    sidecar = rig.sidecar(*flags, *mapping("New"), "--sink-version", 2)
    assert sidecar.exit_status() == 1 and "empty the store" in sidecar.log()
    assert len(store.calls) == 1

    files = ["--store", rig.store().address, "--file"]
    rig.once(*files, rig.file('{"k":1}\n'), *mapping("Old"))
    assert "--name" in rig.once(*files, rig.file('{"k":1}\n'), *mapping("New"), code=1).stderr
