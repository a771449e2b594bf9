"""Knowing that the replay is done: probes, gRPC health and Wait."""

import json
import os
import signal
import subprocess
import threading
from contextlib import contextmanager
from itertools import count

from harness.kafka import Kafka
from integration.support.database import Database
from integration.support.deltas import edge, key, node, nodes, tombstone
from integration.support.programs import GRAPHSINK, graphsink
from integration.support.rig import SHORT_SESSION
from integration.support.sidecar import owned
from integration.support.topic import Topic

HTTP = ["--http", ":0"]


def ready(sidecar):
    return sidecar.http("/readyz")[0] == 200


def health(sidecar, service=""):
    target = sidecar.address.replace(":", "://")
    request = json.dumps({"service": service})
    command = ["grpcurl", "-plaintext", "-d", request, target, "grpc.health.v1.Health/Check"]
    return json.loads(subprocess.check_output(command))["status"]


@contextmanager
def steady_traffic(topic):
    stop = threading.Event()

    def publish():
        producer = topic.producer()
        for i in count():
            delta = node(f"live{i}")
            producer.produce(topic.name, json.dumps(delta), key(delta), i % 3)
            if stop.wait(0.01):
                producer.flush()
                return

    thread = threading.Thread(target=publish)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_each_replica_is_ready_only_with_the_whole_graph_despite_traffic(rig, new_topic):
    topic = new_topic(4)
    for partition in range(3):
        topic.publish(nodes(10_000, f"p{partition}-"), partition)
    topic.send([("node:gone", None)], 2)
    with steady_traffic(topic):
        stores = [rig.store(blocked=True, keeps_calls=False) for _ in range(2)]
        sidecars = [rig.sidecar(*topic.flags, *HTTP, "--store", s.address) for s in stores]
        for sidecar, store in zip(sidecars, stores, strict=True):
            assert not sidecar.in_state("CATCHING_UP").ready
            assert not ready(sidecar) and health(sidecar) == "NOT_SERVING"
            assert sidecar.http("/livez")[0] == sidecar.http("/ready")[0] == 200
            assert health(sidecar, "liveness") == "SERVING"
            store.blocked = False
            sidecar.wait_until(lambda sidecar=sidecar: ready(sidecar))
            assert store.graph().keys() >= topic.expected().keys()
            assert health(sidecar) == "SERVING"


def test_it_stays_ready_under_lag_and_turns_back_while_the_store_refills(rig, new_topic):
    topic, store = new_topic(2), rig.store()
    sidecar = rig.sidecar(*topic.flags, *HTTP, "--store", store.address)
    sidecar.wait_until(lambda: ready(sidecar))
    store.blocked = True
    topic.grow(3)
    topic.publish(nodes(300))
    assert sidecar.wait_for(lambda status: status.lag == 300).ready
    store.blocked = False
    sidecar.caught_up(topic)

    store.blocked = True
    store.restore(Database())
    sidecar.wait_until(lambda: not ready(sidecar))
    assert not sidecar.wait_for(lambda status: status.lag == 300).ready
    store.blocked = False
    sidecar.wait_until(lambda: ready(sidecar))
    assert store.graph() == topic.expected()


def test_a_stuck_store_or_broker_never_fails_liveness(rig):
    with Kafka() as kafka:
        topic, store = Topic(kafka), rig.store(healthy=False)
        topic.create()
        sidecar = rig.sidecar(*topic.flags, *HTTP, "--store", store.address)
        sidecar.in_state("WAITING_FOR_STORE")
        assert [sidecar.http(path)[0] for path in ("/livez", "/readyz", "/ready")] == [
            200,
            503,
            503,
        ]
        store.healthy = True
        sidecar.caught_up(topic)
        kafka.kill()
        sidecar.in_state("WAITING_FOR_SOURCE")
        # The store is whole, and a service can go on reading it.
        assert [sidecar.http(path)[0] for path in ("/livez", "/readyz")] == [200, 200]
        assert "Kafka" in sidecar.ask("wait", "--timeout", "3s", code=1).stderr


def test_a_blamed_hold_counts_as_done_across_a_rolling_restart(rig, new_topic):
    topic, store = new_topic(2), rig.store(shared=True)
    for partition in range(2):
        topic.publish(nodes(5, f"p{partition}-"), partition)
        topic.send([(f"node:bad{partition}", "{"), ("node:after", None)], partition)
    flags = [*topic.flags, *HTTP, *SHORT_SESSION, "--store", store.address, "--group", topic.name]
    old = rig.sidecar(*flags)
    old.wait_until(lambda: ready(old))
    new = rig.sidecar(*flags)
    status = new.wait_for(lambda status: status.ready and len(owned(status)) == 1)
    assert ready(old) and all(partition.failure.blamed for partition in status.partitions)
    old.stop()
    assert new.wait_for(lambda s: not s.ready or len(owned(s)) == 2).ready
    # It does not wait for ever on the partition that the other holds.
    rig.once(*topic.flags, "--store", store.address, "--group", topic.name, code=1)


def test_a_hold_that_a_published_fix_will_end_does_not_count(rig, new_topic):
    topic, store = new_topic(), rig.store(hang_on="n0")
    topic.send([("node:bad", "{")])
    topic.publish([*nodes(20_000), node("bad")])
    sidecar = rig.sidecar(*topic.flags, "--store", store.address)
    assert not sidecar.wait_for(lambda status: status.ready or store.calls).ready
    store.hang_on = None
    sidecar.wait_for(lambda status: status.ready)
    assert store.graph() == topic.expected()


def test_wait_gives_read_your_writes(rig, new_topic):
    topic, store = new_topic(3), rig.store(delay_seconds=(0.05, 0.1))
    sidecar = rig.sidecar(*topic.flags, "--store", store.address)
    for round in range(5):
        topic.publish(nodes(20, f"r{round}-"))
        sidecar.ask("wait")
        assert store.graph() == topic.expected()
    offset = topic.ends()[1]
    record = ["--partition", 1, "--offset", offset]
    assert f"of {offset + 1}" in sidecar.ask("wait", *record, "--timeout", ".2", code=1).stderr
    topic.publish([node("last")], 1)
    sidecar.ask("wait", "--topic", topic.name, *record)
    assert store.graph() == topic.expected()
    assert "no partition 9" in sidecar.ask("wait", "--partition", 9, "--offset", 0, code=1).stderr
    assert "does not read" in sidecar.ask("wait", "--topic", "other", *record, code=1).stderr
    assert "GraphReader" in sidecar.ask("wait", "--node", "last", code=1).stderr


def test_wait_covers_a_write_behind_an_open_transaction(rig, new_topic):
    topic = new_topic()
    sidecar = rig.sidecar(*topic.flags)
    other = topic.producer({"transactional.id": topic.name})
    other.init_transactions()
    other.begin_transaction()
    other.produce(topic.name, json.dumps(node("other")), "node:other")
    other.flush()
    topic.publish([node("mine")])
    sidecar.at(0)
    sidecar.ask("wait", "--timeout", "500ms", code=1)
    other.abort_transaction()
    sidecar.ask("wait")
    assert sidecar.graph() == topic.expected()


def test_wait_for_an_element_and_what_is_in_the_way(rig, new_topic, reference_store):
    topic, link = new_topic(), edge("e", "a", "T", "b")
    sidecar = rig.sidecar(*topic.flags, *reference_store)
    waiter = rig.process(GRAPHSINK, "wait", "--address", sidecar.address, "--edge=e", "--version=3")
    topic.publish([link, node("a", 2)])
    sidecar.ask("wait", "--node", "a", "--version", 2)
    # A placeholder is not the node.
    assert "not there" in sidecar.ask("wait", "--node", "b", "--timeout", ".2", code=1).stderr
    assert waiter.running()
    topic.publish([tombstone(link, 3)])
    assert waiter.exit_status() == 0
    topic.send([("node:bad", "{")])
    sidecar.held("BROKEN_RULE")
    assert "node:bad" in sidecar.ask("wait", "--timeout", ".5", code=1).stderr
    absent = graphsink("wait", "--address", rig.address(), "--timeout", ".2", code=1)
    assert "unavailable" in absent.stderr


def test_a_frozen_store_outlasts_neither_a_wait_nor_a_stop(rig, new_topic):
    topic, address = new_topic(), rig.address()
    store = rig.serve_store(address)
    sidecar = rig.sidecar(*topic.flags, "--store", address)
    sidecar.caught_up(topic)
    wait = [GRAPHSINK, "wait", "--address", sidecar.address, "--node", "absent", "--timeout"]
    short, long = rig.process(*wait, "3s"), rig.process(*wait, "1h")
    sidecar.ask("wait", "--node", "absent", "--timeout", "500ms", code=1)
    os.kill(store.pid, signal.SIGSTOP)
    assert short.exit_status() == 1 and "timed out" in short.log()
    assert long.running() and sidecar.stop() == 0
