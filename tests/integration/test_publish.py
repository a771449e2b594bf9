"""`graphsink publish` and `graphsink topic declare`."""

import json

import pytest

from integration.support.deltas import history, key, lines, node, nodes
from integration.support.model import exported, model
from integration.support.murmur2 import java_partition
from integration.support.programs import graphsink, refusal
from integration.support.topic import Topic


def test_records_have_keys_headers_and_java_s_partitions(rig, new_topic):
    topic, deltas = new_topic(7), [*history(500, ordered=True), node("žluťoučký", 500)]
    assert "501" in graphsink("publish", rig.file(deltas), *topic.flags).stdout
    records = topic.records()
    for record in records:
        delta, headers = json.loads(record.value()), dict(record.headers())
        assert record.key().decode() == key(delta)
        assert record.partition() == java_partition(record.key(), 7)
        assert headers.pop("ce-id")
        assert headers == {
            "ce-specversion": b"1.0",
            "ce-type": b"ankka.graph-delta.v1",
            "ce-subject": delta["id"].encode(),
            "content-type": b"application/json",
        }
    # Sorting is stable, so this also shows that each key's records kept their order.
    assert sorted((json.loads(r.value()) for r in records), key=key) == sorted(deltas, key=key)


def test_what_is_published_from_stdin_is_what_a_sidecar_reads(rig, new_topic):
    topic, deltas = new_topic(3), [*history(500), node("large", text="x" * 3_000_000)]
    wrapped = lines({"key": key(delta), "value": delta} for delta in deltas)
    graphsink("publish", "-", *topic.flags, stdin=wrapped)
    assert exported(rig.once(*topic.flags, "--export", "-").stdout) == model(deltas)


def test_nothing_is_published_from_a_bad_file(rig, new_topic):
    topic = new_topic()
    result = graphsink("publish", rig.file([*nodes(5000), node("")]), *topic.flags, code=1)
    assert "line 5001" in result.stderr and "nothing was published" in result.stderr
    assert topic.ends() == [0]


def test_a_stream_is_published_up_to_its_first_bad_line(new_topic):
    topic, text = new_topic(), lines([*nodes(3), node(""), *nodes(3)])
    assert "first 3" in graphsink("publish", "-", *topic.flags, stdin=text, code=1).stderr
    assert topic.ends() == [3]


def test_publishing_to_a_missing_topic_says_how_to_make_it(rig, kafka):
    assert "topic declare" in refusal("publish", rig.file(nodes(1)), *Topic(kafka).flags, code=1)


def test_declare_creates_a_compacted_topic(kafka):
    topic = Topic(kafka)
    assert "created" in graphsink("topic", "declare", *topic.flags, "--partitions", 3).stdout
    kafka.topics.wait_for_leaders(topic.name)
    assert (topic.policy(), len(topic.ends())) == ("compact", 3)


@pytest.mark.parametrize(
    ("policy", "says"), [("delete", "now"), ("compact,delete", "now"), ("compact", "already")]
)
def test_declare_compacts_a_topic_and_changes_nothing_else(new_topic, policy, says):
    topic = new_topic(2, policy)
    topic.publish(nodes(4), 0)
    output = graphsink("topic", "declare", *topic.flags, "--partitions", 5).stdout
    assert says in output and "not changed" in output
    assert (topic.policy(), topic.ends()) == ("compact", [4, 0])


def test_declare_passes_on_the_broker_s_refusal(kafka):
    line = refusal("topic", "declare", *Topic(kafka).flags, "--replication-factor", 3, code=1)
    assert "replication" in line
