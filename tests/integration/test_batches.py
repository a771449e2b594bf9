"""What store.proto promises of each batch, as a store sees it."""

import json
from collections import defaultdict

import pytest

from integration.support.database import rows
from integration.support.deltas import history, node, nodes, raw_node


def drain(rig, topic, store, *flags):
    rig.once(*topic.flags, "--store", store.address, *flags)
    assert store.graph() == topic.expected()
    return [call.request for call in store.calls]


def test_a_batch_has_one_row_an_element_and_one_group_a_shape(rig, new_topic):
    topic = new_topic(4)
    topic.publish(history(8000))
    for request in drain(rig, topic, rig.store(batch_rows=500)):
        identities = [row.identity for row in rows(request)]
        assert len(identities) == len(set(identities))
        shapes = [(tuple(group.labels), group.deleted) for group in request.nodes]
        shapes += [(group.type, group.deleted) for group in request.edges]
        assert len(shapes) == len(set(shapes))
        assert all(group.ids for group in [*request.nodes, *request.edges])
        for row in rows(request):
            assert list(row.labels) == sorted(set(row.labels))
            assert not row.deleted or (row.labels, row.properties) == ((), "{}")


def test_an_element_on_two_partitions_is_still_one_row(rig, new_topic):
    topic = new_topic(2)
    topic.publish([node("a", 2, "New")], 0)
    topic.publish([node("a", 1, "Old")], 1)
    for request in drain(rig, topic, rig.store(), "--max-wait", "500ms"):
        assert len(list(rows(request))) <= 1


def test_ranges_are_contiguous_and_name_their_sink(rig, new_topic):
    topic = new_topic(3)
    topic.publish(history(3000))
    store = rig.store(batch_rows=50, concurrency=3)
    reached = defaultdict(int)
    for request in drain(rig, topic, store, "--name", "orders", "--sink-version", 3):
        for covered in request.ranges:
            checkpoint, key = covered.checkpoint, covered.checkpoint.key
            assert (key.sink_name, key.sink_version) == ("orders", 3)
            assert checkpoint.source_name == topic.name
            assert reached[key.partition] == covered.from_position < checkpoint.position
            reached[key.partition] = checkpoint.position
    assert reached == dict(enumerate(topic.ends()))


def test_a_range_with_no_deltas_is_still_sent(rig, new_topic):
    topic = new_topic()
    topic.send([("node:a", None), ("anything", "")])
    requests = drain(rig, topic, rig.store())
    assert requests[-1].ranges[0].checkpoint.position == 2


@pytest.mark.parametrize(
    ("switches", "flags", "most"),
    [({"batch_rows": 40}, [], 40), ({"batch_rows": 40}, ["--batch-rows", 7], 7)],
)
def test_rows_are_bounded(rig, new_topic, switches, flags, most):
    topic = new_topic(3)
    topic.publish(nodes(1000))
    requests = drain(rig, topic, rig.store(**switches), *flags)
    assert max(len(list(rows(request))) for request in requests) == most


@pytest.mark.parametrize(
    ("switches", "flags", "most"),
    [
        ({}, [], 1 << 20),
        ({"batch_bytes": 50_000}, [], 50_000),
        ({"batch_bytes": 50_000}, ["--batch-bytes", "8KiB"], 8192),
    ],
)
def test_bytes_are_bounded(rig, new_topic, switches, flags, most):
    topic = new_topic(3)
    topic.publish(node(f"n{i}", 1, f"L{i}", text="x" * (i % 2000)) for i in range(4000))
    requests = drain(rig, topic, rig.store(**switches), "--max-wait", "200ms", *flags)
    assert most / 2 < max(request.ByteSize() for request in requests) <= most


def test_the_ranges_count_towards_the_byte_bound(rig, new_topic):
    topic = new_topic(32)
    topic.publish(node(f"n{i}", text="x" * 200) for i in range(200))
    requests = drain(rig, topic, rig.store(batch_bytes=8192), "--max-wait", "200ms")
    assert max(request.ByteSize() for request in requests) <= 8192


def test_a_record_over_the_byte_bound_travels_alone(rig, new_topic):
    topic = new_topic()
    topic.publish([*nodes(5), node("big", text="x" * 50_000), *nodes(5, "after")])
    (large,) = [r for r in drain(rig, topic, rig.store(batch_bytes=9000)) if r.ByteSize() > 9000]
    assert [row.identity for row in rows(large)] == [("big",)]


@pytest.mark.parametrize(("declared", "calls"), [(0, 1), (1, 1), (3, 3)])
def test_declared_concurrency_is_used_and_never_exceeded(rig, new_topic, declared, calls):
    topic = new_topic(8)
    topic.publish(nodes(1600))
    store = rig.store(concurrency=declared, batch_rows=40, delay_seconds=(0.01, 0.02))
    drain(rig, topic, store)
    assert max(len(call.beside) + 1 for call in store.calls) == calls
    assert not any(call.partitions & other for call in store.calls for other in call.beside)


def test_no_parallel_makes_one_call_at_a_time_from_one_partition(rig, new_topic):
    topic = new_topic(4)
    topic.publish(nodes(800))
    store = rig.store(concurrency=8, batch_rows=30, delay_seconds=(0.005, 0.01))
    drain(rig, topic, store, "--no-parallel")
    assert {(len(call.beside), len(call.partitions)) for call in store.calls} == {(0, 1)}


def test_max_wait_holds_a_batch_until_it_is_full_or_the_sidecar_stops(rig, new_topic):
    topic, store = new_topic(), rig.store(batch_rows=10)
    sidecar = rig.sidecar(*topic.flags, "--store", store.address, "--max-wait", "1h")
    deltas = nodes(13)
    topic.publish(deltas[:4])
    sidecar.at(0, state="CATCHING_UP")
    topic.publish(deltas[4:])
    sidecar.at(10, state="CATCHING_UP")
    assert sidecar.stop() == 0
    assert [len(list(rows(call.request))) for call in store.calls] == [10, 3]


def test_max_wait_ends(rig, new_topic):
    topic = new_topic()
    sidecar = rig.sidecar(*topic.flags, "--max-wait", "300ms")
    topic.publish(nodes(3))
    assert sidecar.caught_up(topic).counts.applied == 3


def test_whole_numbers_are_respelled_as_integers(rig, new_topic):
    topic, store = new_topic(), rig.store()
    spelled = '{"a":2.0,"b":1e3,"c":-0.0,"d":9007199254740993.0,"e":[1.0,2E1],"f":25e-1,"g":"2.0"}'
    topic.send([("node:n", raw_node("n", spelled))])
    rig.once(*topic.flags, "--store", store.address)
    (row,) = rows(store.calls[0].request)
    expected = {"a": 2, "b": 1000, "c": 0, "d": 2**53 + 1, "e": [1, 20], "f": 2.5, "g": "2.0"}
    assert json.dumps(json.loads(row.properties)) == json.dumps(expected)
