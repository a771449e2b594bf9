"""Deltas that arrive at once, or in any order, end in one graph."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

from integration.support.deltas import edge, node
from integration.support.model import exported, model
from integration.support.programs import graphsink
from integration.support.protos import connect, store_grpc, store_pb


def test_a_placeholder_never_overwrites_or_duplicates_a_node(rig, new_topic, reference_store):
    topic = new_topic(8)
    for partition in range(8):
        deltas = []
        for i in range(50):
            deltas.append(edge(f"e{partition}-{i}", f"x{i}", "NAMES", f"y{partition}"))
            if i % 8 == partition:
                deltas.append(node(f"x{i}", 1, "X", whole=True))
        topic.publish(deltas, partition)
    result = rig.once(*topic.flags, *reference_store, "--batch-rows", 1, "--export", "-")
    assert exported(result.stdout) == topic.expected()


def test_updates_out_of_order_end_at_the_highest_version(rig, new_topic):
    topic, store = new_topic(4), rig.store(batch_rows=7, concurrency=4, delay_seconds=(0, 0.02))
    deltas = [node(f"n{i}", v, flag=v % 2 == 0) for i in range(11) for v in range(1, 101)]
    random.Random(1).shuffle(deltas)
    for partition in range(4):
        topic.publish(deltas[partition::4], partition)
    rig.once(*topic.flags, "--store", store.address)
    assert store.graph() == model(node(f"n{i}", 100, flag=True) for i in range(11))


def test_two_writers_racing_on_a_node_leave_the_higher_version(rig):
    address, together = rig.address(), threading.Barrier(2, timeout=60)
    rig.serve_store(address, "--shared")

    def write(version):
        with connect(address) as channel:
            for i in range(200):
                row = {
                    "ids": [f"n{i}"],
                    "versions": [version],
                    "properties": [f'{{"v":{version}}}'],
                }
                together.wait()
                request = store_pb.ApplyDeltaRequest(nodes=[row])
                store_grpc.GraphStoreStub(channel).ApplyDelta(request, timeout=60)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, [101, 102]))
    held = exported(graphsink("export", "--address", address).stdout)
    assert held == model(node(f"n{i}", 102, v=102) for i in range(200))
