"""A record that breaks a rule holds its own partition, by name."""

import json

import pytest

from integration.support.deltas import edge, node, nodes, raw_node
from integration.support.model import model

MIB = 1 << 20
TRUNCATED = '{"kind":"node","id":"bad","ver'


def nested(depth):
    """A delta that is `depth` deep, in a field that is otherwise ignored."""
    return json.dumps(node("bad"))[:-1] + ',"extra":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


def sized(size):
    return node("bad", text="x" * (size - len(json.dumps(node("bad", text="")))))


BROKEN = {
    "truncated": ("node:bad", TRUNCATED, "not valid JSON"),
    "trailing text": ("node:bad", json.dumps(node("bad")) + " x", "text after"),
    "not UTF-8": ("node:bad", raw_node("bad", '{"p":"é"}').encode("latin-1"), "UTF-8"),
    "no key": (None, json.dumps(node("bad")), "node:bad"),
    "wrong key": ("edge:bad", json.dumps(node("bad")), "node:bad"),
    "negative version": ("node:bad", json.dumps(node("bad", -1)), "'version'"),
    "label": ("node:bad", json.dumps(node("bad", 1, "two words")), "two words"),
    "edge with no end": ("edge:bad", json.dumps(edge("bad", "a", "T", "")), "'to'"),
    "reserved property": ("node:bad", raw_node("bad", '{"_version":1}'), "reserved"),
    "property twice": ("node:bad", raw_node("bad", '{"p":1,"p":2}'), "twice"),
    "mixed array": ("node:bad", raw_node("bad", '{"p":[1,2.5]}'), "'p'"),
    "2^63": ("node:bad", raw_node("bad", '{"p":9223372036854775808}'), "'p'"),
    "1e999": ("node:bad", raw_node("bad", '{"p":1e999}'), "'p'"),
    "lone surrogate": ("node:bad", raw_node("bad", r'{"p":"\ud800"}'), "'p'"),
    "65 deep": ("node:bad", nested(65), "64 deep"),
    "100,000 deep": ("node:bad", nested(100_000), "64 deep"),
}


def assert_held_between_good_records(rig, topic, key, value, rule):
    topic.publish(nodes(3))
    topic.send([(key, value), ("node:after", json.dumps(node("after")))])
    sidecar = rig.sidecar(*topic.flags)
    failure = sidecar.held("BROKEN_RULE")
    assert (failure.offset, failure.key, failure.blamed) == (3, key or "", True)
    assert rule in failure.reason
    assert sidecar.graph() == topic.expected()
    (line,) = sidecar.logged("held")
    assert all(part in line for part in (topic.name, "partition 0", "offset 3", key or "", rule))


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_rule_is_named(rig, new_topic, name):
    # A compacted topic would not take the record that has no key.
    assert_held_between_good_records(rig, new_topic(1, "delete"), *BROKEN[name])


def test_a_record_over_16_mib_is_named(rig, new_topic):
    value = json.dumps(sized(16 * MIB + 1))
    assert_held_between_good_records(rig, new_topic(), "node:bad", value, "16 MiB")


def test_records_at_the_limits_reach_a_remote_store(rig, new_topic, reference_store):
    topic, store = new_topic(), rig.store()
    topic.publish([*nodes(3), sized(16 * MIB), *nodes(3, "after")])
    topic.send([("node:bad", nested(64))])
    rig.once(*topic.flags, "--store", store.address)
    sidecar = rig.sidecar(*topic.flags, *reference_store)
    sidecar.caught_up(topic)
    # Kept out of the assertion, whose report would compare 16 MiB of text.
    same = sidecar.graph() == store.graph() == topic.expected()
    assert same


def test_a_hold_spares_other_partitions_survives_a_restart_and_is_logged_once(rig, new_topic):
    topic, store = new_topic(3), rig.store()
    topic.publish(nodes(5), 1)
    topic.send([("node:bad", TRUNCATED), ("node:after", json.dumps(node("after")))], 1)
    for round in (1, 2):
        sidecar = rig.sidecar(*topic.flags, "--store", store.address)
        first = sidecar.held("BROKEN_RULE", partition=1)
        topic.publish(nodes(50, f"a{round}-"), 0)
        topic.publish(nodes(50, f"c{round}-"), 2)
        status = sidecar.at(50 * round, 5, 50 * round, state="HELD")
        assert [partition.lag for partition in status.partitions] == [0, 2, 0]
        later = sidecar.held("BROKEN_RULE", partition=1, attempts=4)
        assert (later.offset, later.key, later.since) == (5, "node:bad", first.since)
        assert len(sidecar.logged("node:bad")) == 1
        assert sidecar.stop() == 0
    assert store.graph() == topic.expected()


def test_compaction_releases_a_hold(rig, new_topic):
    topic = new_topic()
    topic.publish(nodes(5))
    topic.send([("node:bad", TRUNCATED)])
    sidecar = rig.sidecar(*topic.flags)
    sidecar.held("BROKEN_RULE")
    topic.publish([*nodes(5, "after"), node("bad", 2)])
    topic.compact()
    assert not sidecar.caught_up(topic).partitions[0].HasField("failure")
    assert sidecar.graph() == topic.expected()
    assert sidecar.logged("no longer held")


def test_once_applies_what_it_can_and_exits_1(rig, new_topic):
    topic, store = new_topic(2), rig.store()
    topic.send([("node:bad", TRUNCATED)], 0)
    topic.publish(nodes(2000), 1)
    result = rig.once(*topic.flags, "--store", store.address, code=1)
    assert "node:bad" in result.stderr.splitlines()[-1]
    assert store.graph() == model(nodes(2000))


def test_a_key_of_any_bytes_is_escaped(rig, new_topic):
    topic = new_topic()
    topic.send([(b"a\nb\x1b[31m\xff\x00" + b"k" * 100_000, json.dumps(node("a")))])
    sidecar = rig.sidecar(*topic.flags)
    assert sidecar.held("BROKEN_RULE").key.isprintable()
    (line,) = sidecar.logged("held")
    assert line.isprintable() and len(line) < 4000
