"""Each ready store holds the same graph as the reference store, whoever else is writing."""

import json
import os
import random
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc

from integration.support import contention
from integration.support.deltas import edge, history, key, node, tombstone
from integration.support.model import exported, model
from integration.support.programs import GRAPHSINK, graphsink
from integration.support.protos import connect, store_grpc, store_pb
from integration.support.ready_stores import serve, sink, store_status, wait_for_even_split
from integration.support.rig import SHORT_SESSION
from integration.support.sidecar import owned
from integration.support.waiting import DEADLINE_SECONDS

HOSTILE_TEXT = [
    "'}) MATCH (n) DETACH DELETE n //",
    "`}) DETACH DELETE n //",
    "\\u0060}) DETACH DELETE n //",
    "'); DROP TABLE nodes; --",
    '"},{"',
    "$rows $1 ? %s {0}",
    "back\\slash\\",
    "\\N",
    "\\.",
    "\\u0000",
    "NULL",
    "{a,b}",
    "tab\tline\nreturn\r",
    " a",
    "a ",
    "a",
    "A",
    "\u00e9",
    "e\u0301",
    "\u2028\x7f\uffff😀",
]
HOSTILE_IDENTIFIERS = ["MATCH", "DELETE", "NULL", "null", "select", "_", "__proto__", "element"]


def publish(topic, load):
    for partition, deltas in enumerate(load):
        topic.publish(deltas, partition)


def group(rig, database, topic, size, *flags):
    sidecars = [sink(rig, database, topic, *flags) for _ in range(size)]
    wait_for_even_split(sidecars, len(topic.ends()))
    return sidecars


def test_it_conforms_through_kill_9(database):
    command = [GRAPHSINK, "conformance", "--durable", "--", database.store]
    # It starts the store again and again, which on a busy machine outlasts the usual deadline.
    kit = subprocess.run(
        command, env=os.environ | database.variables(), capture_output=True, text=True, timeout=300
    )
    assert kit.returncode == 0, kit.stdout + kit.stderr
    assert " 0 failed, 0 not run" in kit.stdout


def test_it_exports_what_the_reference_store_does(rig, new_topic, database):
    topic = new_topic(4)
    topic.publish(history(10_000))
    reference = exported(rig.once(*topic.flags, "--export", "-").stdout)
    # Small batches, so that the store and not the sidecar chooses between an element's deltas.
    sidecar = sink(rig, database, topic, "--once", "--batch-rows", 500, "--export", "-")
    assert sidecar.exit_status() == 0
    assert exported(sidecar.output()) == reference == topic.expected()


def test_a_restart_resumes_from_the_checkpoints(rig, new_topic, database):
    topic, deltas = new_topic(2), history(1000)
    topic.publish(deltas[:900])
    assert sink(rig, database, topic, "--once").exit_status() == 0
    topic.publish(deltas[900:])
    sidecar = sink(rig, database, topic)
    status = sidecar.caught_up(topic)
    assert status.counts.applied + status.counts.stale == 100
    assert status.store.report.sharing == store_pb.SHARING_SHARED
    assert sidecar.graph() == topic.expected()


def test_numbers_come_back_exactly(rig, new_topic, database):
    topic = new_topic()
    numbers = {"most": 2**63 - 1, "least": -(2**63), "tenth": 0.1, "one": 1.0, "tiny": 5e-324}
    arrays = {"whole": [2**63 - 1, 0], "floats": [1e-7, 2**51 + 0.5], "flags": [True], "no": [""]}
    topic.publish(
        [
            node("a", 2**53, won=False),
            node("a", 2**53 + 1, won=True),
            node("b", 2**63 - 1, **numbers, **arrays),
            edge("e", "a", "T", "c", 2**53, won=False),
            edge("e", "a", "T", "c", 2**53 + 1, **numbers, **arrays),
            node("c", 0, "Zero"),
        ]
    )
    sidecar = sink(rig, database, topic, "--batch-rows", 1)
    sidecar.caught_up(topic)
    assert sidecar.graph() == topic.expected()


def test_hostile_ids_labels_and_names_stay_text(rig, new_topic, database):
    topic = new_topic()
    sidecar = sink(rig, database, topic)
    deltas = [node("bystander", 1, "Kept")]
    for text in HOSTILE_TEXT:
        properties = {text: text, "all": HOSTILE_TEXT}
        deltas += [node(text, **properties), edge(text, text, "T", f"to {text}", **properties)]
    for name in HOSTILE_IDENTIFIERS:
        deltas += [node(name, 1, name, **{name: 1}), edge("same", name, name, name)]
    topic.publish(deltas)
    sidecar.caught_up(topic)
    assert sidecar.graph() == topic.expected()
    found = sidecar.ask("get", *HOSTILE_TEXT).stdout
    expected = topic.expected()
    assert exported(found) == {("node", id): expected["node", id] for id in HOSTILE_TEXT}

    # Removing labels and properties takes other statements than setting them.
    topic.publish(tombstone(delta, 2) for delta in deltas[1:])
    sidecar.caught_up(topic)
    assert sidecar.graph() == topic.expected()


def test_the_survivor_of_two_sidecars_finishes_the_graph(rig, new_topic, database):
    topic, deltas = new_topic(4), history(6000)
    first, second = group(rig, database, topic, 2, "--batch-rows", 20, *SHORT_SESSION)
    topic.publish(deltas[:5000])
    first.wait_for(lambda status: status.counts.applied)
    first.close()  # kill -9, of its store too.
    topic.publish(deltas[5000:])
    assert owned(second.caught_up(topic)) == {0, 1, 2, 3}
    assert second.graph() == topic.expected()


def test_writers_in_opposite_orders_all_finish(rig, new_topic, database):
    topic = new_topic(contention.PARTITIONS)
    sidecars = group(rig, database, topic, contention.PARTITIONS, "--batch-rows", 200)
    publish(topic, contention.opposed_edges())
    for sidecar in sidecars:
        status = sidecar.caught_up(topic)
        assert (status.counts.applied, status.store.rewinds) == (1000, 0)
        # A crawl would be many tries for each of its five batches.
        assert status.store.retries <= 10
    assert len(topic.expected()) == 20 + 4000
    assert sidecars[0].graph() == topic.expected()


def test_a_replay_over_a_hub_is_all_stale(rig, new_topic, database):
    topic = new_topic(contention.PARTITIONS)
    publish(topic, contention.spokes(range(10_000)))
    publish(topic, contention.parallel_edges(range(5000)))
    assert sink(rig, database, topic, "--once").exit_status() == 0
    replay = sink(rig, database, topic, "--sink-version", 2)
    counts = replay.caught_up(topic).counts
    assert (counts.applied, counts.stale) == (0, 15_000)
    assert replay.graph() == topic.expected()


def test_a_placeholder_never_overwrites_or_duplicates_a_node(rig, new_topic, database):
    topic = new_topic(8)
    # Both find the database without a schema.
    sidecars = group(rig, database, topic, 2, "--batch-rows", 1)
    producer = topic.producer()
    for i in range(50):
        deltas = [edge(f"e{p}-{i}", f"x{i}", "NAMES", f"y{p}") for p in range(8)]
        deltas.append(node(f"x{i}", 1, "X", whole=True))
        for partition, delta in zip([*range(8), i % 8], deltas, strict=True):
            producer.produce(topic.name, json.dumps(delta), key(delta), partition)
        topic.published += deltas
    # One producer, so that every partition gets its records at once.
    assert producer.flush(DEADLINE_SECONDS) == 0
    for sidecar in sidecars:
        sidecar.caught_up(topic)
    assert sidecars[0].graph() == topic.expected()


def test_updates_out_of_order_end_at_the_highest_version(rig, new_topic, database):
    topic = new_topic(4)
    sidecars = group(rig, database, topic, 2, "--batch-rows", 7)
    deltas = [node(f"n{i}", v, flag=v % 2 == 0) for i in range(11) for v in range(1, 101)]
    random.Random(1).shuffle(deltas)
    publish(topic, [deltas[partition::4] for partition in range(4)])
    for sidecar in sidecars:
        sidecar.caught_up(topic)
    assert sidecars[0].graph() == model(node(f"n{i}", 100, flag=True) for i in range(11))


def test_two_stores_racing_on_an_element_leave_the_higher_version(rig, database):
    addresses = {101: rig.address(), 102: rig.address()}
    stores = [serve(rig, database, address) for address in addresses.values()]
    for store, address in zip(stores, addresses.values(), strict=True):
        store.wait_until(lambda at=address: is_serving(at))
    together = threading.Barrier(2, timeout=DEADLINE_SECONDS)

    def apply(stub, i, version):
        row = {"ids": [f"x{i}"], "versions": [version], "properties": [f'{{"v{version}":1}}']}
        ends = {"type": "T", "from_ids": [f"a{i}"], "to_ids": [f"b{i}"]}
        rows = {"edges": [row | ends]} if i % 3 == 0 else {"nodes": [row]}
        for _ in range(100):
            try:
                return stub.ApplyDelta(store_pb.ApplyDeltaRequest(**rows), DEADLINE_SECONDS)
            except grpc.RpcError as error:
                assert error.code() == grpc.StatusCode.ABORTED, error
        raise AssertionError("it is aborted every time")

    def race(version):
        with connect(addresses[version]) as channel:
            stub = store_grpc.GraphStoreStub(channel)
            for i in range(200):
                # Half of the races are to create the element, and half to update it.
                if i % 2 and version == 101:
                    apply(stub, i, 1)
                together.wait()
                apply(stub, i, version)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(race, addresses))
    assert exported(graphsink("export", "--address", addresses[101]).stdout) == model(
        edge(f"x{i}", f"a{i}", "T", f"b{i}", 102, v102=1)
        if i % 3 == 0
        else node(f"x{i}", 102, v102=1)
        for i in range(200)
    )


def is_serving(address):
    status = store_status(address)
    return status is not None and status.health == store_pb.HEALTH_SERVING
