"""The ways past a bad record: a published fix, a skip, and the dead-letter topic."""

import json
import tomllib

import grpc
import pytest

from integration.support.database import Database, rows
from integration.support.deltas import key, lines, node, nodes
from integration.support.model import exported, model
from integration.support.programs import refusal
from integration.support.store import Store

Code = grpc.StatusCode


def broken(count):
    return [(f"node:bad{i}", "{") for i in range(count)]


def test_a_published_fix_releases_a_hold_also_after_a_restart(rig, new_topic):
    topic = new_topic()
    topic.publish(nodes(5))
    topic.send(broken(1))
    topic.publish(nodes(5, "after"))
    sidecar = rig.sidecar(*topic.flags)
    sidecar.held("BROKEN_RULE")
    # Neither is a valid delta under its key.
    topic.send([("node:bad0", "still broken"), ("node:bad0", None)])
    assert sidecar.held("BROKEN_RULE", attempts=3).offset == 5
    topic.publish([node("bad0")])
    assert sidecar.caught_up(topic).counts.superseded == 2
    assert sidecar.graph() == topic.expected()
    assert "offset 13" in sidecar.logged("superseded")[0]
    assert exported(rig.once(*topic.flags, "--export", "-").stdout) == topic.expected()


def test_many_fixes_are_found_in_one_search(rig, new_topic):
    topic = new_topic()
    topic.send(broken(3000))
    topic.publish([*nodes(3000), *nodes(3000, "bad")])
    result = rig.once(*topic.flags, "--export", "-")
    assert exported(result.stdout) == topic.expected()
    assert "3000 superseded" in result.stderr
    assert result.stderr.count("held:") < 100


class StoreThatRejectsVersion0(Store):
    def ApplyDelta(self, request, context):
        if any(row.version == 0 for row in rows(request)):
            context.abort(Code.INVALID_ARGUMENT, self.error_text)
        return super().ApplyDelta(request, context)


def test_the_fixes_of_many_rejected_records_are_found_in_one_search(rig, new_topic):
    topic = new_topic()
    # This one is accepted, so the later and older delta under its key must not replace it.
    topic.publish([node("bad0", 0), node("good", 9)])
    topic.publish([*(node(f"bad{i}", 0) for i in range(1, 30)), *nodes(2000)])
    topic.publish([*(node(f"bad{i}", 1) for i in range(30)), node("good", 1)])
    store = StoreThatRejectsVersion0(rig.address())
    store.start()
    try:
        result = rig.once(*topic.flags, "--store", store.address, "--batch-rows", 20)
    finally:
        store.stop()
    assert store.graph() == topic.expected()
    assert "30 superseded" in result.stderr
    assert result.stderr.count("held:") < 4


def test_a_fix_releases_what_the_store_rejects_but_not_what_it_fails_on(rig, new_topic):
    topic = new_topic(2)
    store = rig.store(errors={"a": Code.INVALID_ARGUMENT, "b": Code.INTERNAL})
    for partition, id in enumerate("ab"):
        topic.publish([node(id, 1), node(f"after {id}")], partition)
    sidecar = rig.sidecar(*topic.flags, "--store", store.address, "--batch-rows", 1)
    sidecar.held("STORE_REJECTED", 0)
    for partition, id in enumerate("ab"):
        topic.publish([node(id, 2)], partition)
    # The store rejects the fix too, so the hold moves there.
    sidecar.wait_for(lambda status: status.partitions[0].failure.offset == 2)
    assert sidecar.held("STORE_FAILED", 1, attempts=4).offset == 0
    assert store.graph() == model([node("after a")])


def test_on_a_topic_that_is_not_compacted_a_fix_releases_nothing(rig, new_topic):
    topic = new_topic(1, "delete")
    topic.send(broken(1))
    topic.publish([node("bad0")])
    assert "node:bad0" in rig.once(*topic.flags, code=1).stderr


@pytest.mark.parametrize("cause", ["BROKEN_RULE", "STORE_REJECTED", "STORE_FAILED"])
def test_skip_passes_one_record_and_prints_the_line_that_keeps_it(rig, new_topic, cause):
    errors = {"bad": Code.INTERNAL if cause == "STORE_FAILED" else Code.INVALID_ARGUMENT}
    topic, store = new_topic(), rig.store(errors=errors)
    topic.publish(nodes(5))
    topic.send([("node:bad", "{" if cause == "BROKEN_RULE" else json.dumps(node("bad")))])
    topic.publish(nodes(5, "after"))
    sidecar = rig.sidecar(*topic.flags, "--store", store.address)
    sidecar.held(cause)
    wrong = sidecar.ask("skip", "--partition", 0, "--offset", 6, code=1)
    assert "held at offset 5" in wrong.stderr
    line = sidecar.ask("skip", "--partition", 0, "--offset", 5).stdout.splitlines()[-1]
    assert sidecar.caught_up(topic).counts.skipped == 1
    assert store.graph() == topic.expected()
    (audit,) = sidecar.logged("skipped")
    assert "offset 5" in audit and "node:bad" in audit
    assert "1 skipped" in sidecar.ask("status").stdout
    assert "not held" in sidecar.ask("skip", "--partition", 0, "--offset", 5, code=1).stderr

    replay = rig.once(*topic.flags, "--config", rig.file(line, ".toml"), "--export", "-")
    assert exported(replay.stdout) == topic.expected() and "held" not in replay.stderr
    # In another topic of that name, the offset is another record's.
    topic.recreate()
    topic.publish(nodes(10, "new"))
    other = rig.once(*topic.flags, "--skip", tomllib.loads(line)["skip"][0], "--export", "-")
    assert exported(other.stdout) == topic.expected()


def test_skip_on_standard_input(rig):
    store = rig.store(errors={"n1": Code.INVALID_ARGUMENT})
    sidecar = rig.sidecar("--file", "-", "--store", store.address)
    sidecar.write(lines(nodes(3)) + "{\n")
    sidecar.held("STORE_REJECTED")
    sidecar.ask("skip", "--partition", 0, "--offset", 1)
    sidecar.held("BROKEN_RULE")
    assert "cannot be read on" in sidecar.ask("skip", "--partition=0", "--offset=3", code=1).stderr
    assert store.graph() == model([nodes(3)[0], nodes(3)[2]])


def test_one_refused_delta_of_a_thousand_is_set_aside_with_its_bytes(rig, new_topic):
    topic, letters = new_topic(), new_topic()
    store = rig.store(errors={"n637": Code.INVALID_ARGUMENT})
    topic.publish(nodes(1000))
    producer = topic.producer()
    producer.produce(topic.name, b"\xff{", b"\xfe", headers=[("own", b"header")])
    producer.flush()
    result = rig.once(*topic.flags, "--store", store.address, "--dead-letter-topic", letters.name)
    assert "999 applied" in result.stderr and "2 dead lettered" in result.stderr
    assert store.graph() == model(n for n in nodes(1000) if n["id"] != "n637")
    assert len(store.calls) < 50
    by_position = {r.key().decode().split("@")[0]: r for r in letters.records()}
    assert len(by_position) == 2
    rejected, invalid = (by_position[f"{topic.name}:0:{offset}"] for offset in (637, 1000))
    assert rejected.value() == json.dumps(nodes(1000)[637]).encode()
    assert store.error_text.encode() in dict(rejected.headers())["graphsink-reason"]
    headers = dict(invalid.headers())
    assert (invalid.value(), headers["graphsink-key"], headers["own"]) == (
        b"\xff{",
        b"\xfe",
        b"header",
    )


def test_an_outage_or_a_failure_is_never_dead_lettered(rig, new_topic):
    topic, letters, store = new_topic(), new_topic(), rig.store(healthy=False)
    topic.publish(nodes(100))
    sidecar = rig.sidecar(
        *topic.flags, "--store", store.address, "--dead-letter-topic", letters.name
    )
    sidecar.in_state("WAITING_FOR_STORE")
    store.errors, store.healthy = {"n50": Code.INTERNAL}, True
    sidecar.held("STORE_FAILED", attempts=2)
    store.errors = {}
    sidecar.caught_up(topic)
    assert store.graph() == topic.expected() and letters.ends() == [0]


def test_progress_waits_for_the_dead_letter(rig, kafka, new_topic):
    topic, letters = new_topic(), new_topic()
    kafka.topics.delete(letters.name)
    topic.send(broken(1))
    topic.publish(nodes(3))
    sidecar = rig.sidecar(*topic.flags, "--dead-letter-topic", letters.name)
    assert "does not exist" in sidecar.held("BROKEN_RULE").reason
    assert sidecar.graph() == {}
    letters.create()
    sidecar.caught_up(topic)
    assert len(letters.records()) == 1


@pytest.mark.parametrize("by", ["a rule", "the store"])
def test_dead_letters_stop_after_a_limit_in_a_row(rig, new_topic, by):
    topic, letters = new_topic(), new_topic()
    store = rig.store(errors={f"bad{i}": Code.INVALID_ARGUMENT for i in range(9)})
    bad = broken(9) if by == "a rule" else [(key(n), json.dumps(n)) for n in nodes(9, "bad")]
    topic.send(bad[:3])
    topic.publish([node("good")])
    topic.send(bad[3:])
    flags = ["--store", store.address, "--dead-letter-topic", letters.name]
    sidecar = rig.sidecar(*topic.flags, *flags, "--dead-letter-limit", 3)
    failure = sidecar.held("BROKEN_RULE" if by == "a rule" else "STORE_REJECTED", attempts=3)
    assert failure.offset == 7 and "--dead-letter-limit" in failure.reason
    assert len({record.key() for record in letters.records()}) == 6


def test_pause_stops_the_calls_and_resume_goes_on(rig, new_topic):
    topic, store = new_topic(2), rig.store(delay_seconds=(0.05, 0.05), batch_rows=10)
    topic.publish(nodes(1000))
    sidecar = rig.sidecar(*topic.flags, "--store", store.address)
    sidecar.wait_until(lambda: store.calls)
    sidecar.ask("pause")
    paused = store.graph()
    store.delay_seconds = (0, 0)
    topic.publish(nodes(10, "more"))
    assert "paused" in sidecar.ask("wait", "--timeout", "500ms", code=1).stderr
    assert sidecar.in_state("PAUSED").lag > 0 and store.graph() == paused
    sidecar.ask("resume")
    sidecar.caught_up(topic)
    assert store.graph() == topic.expected()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--skip", "shop:5"], "TOPIC:PARTITION:OFFSET"),
        (["--skip", "shpo:0:5"], "not read"),
        (["--dead-letter-topic", "shop"], "is read"),
        (["--consumer", "command"], "COMMAND"),
    ],
)
def test_wrong_flags_are_named(kafka, flags, message):
    assert message in refusal("run", "--brokers", kafka.brokers, "--topic", "shop", *flags)


def test_a_refill_finds_a_fix_again(rig, new_topic):
    topic, store = new_topic(), rig.store()
    topic.send(broken(3))
    topic.publish([node("bad0")])
    sidecar = rig.sidecar(*topic.flags, "--store", store.address)
    sidecar.at(1, state="HELD")
    topic.publish([node("bad2")])
    sidecar.held("BROKEN_RULE", attempts=3)
    store.restore(Database())
    sidecar.wait_for(lambda status: status.store.rewinds > 0)
    assert sidecar.at(1, state="HELD").partitions[0].failure.offset == 1


def test_what_follows_a_hold_is_not_set_aside_at_each_try(rig, new_topic):
    topic, letters, store = new_topic(), new_topic(), rig.store(errors={"first": Code.INTERNAL})
    topic.publish([node("first")])
    topic.send(broken(20))
    flags = ["--store", store.address, "--dead-letter-topic", letters.name]
    sidecar = rig.sidecar(*topic.flags, *flags)
    sidecar.held("STORE_FAILED", attempts=4)
    assert len(letters.records()) <= 20 and not sidecar.logged("dead-lettered")
    store.errors = {}
    assert sidecar.caught_up(topic).counts.dead_lettered == 20
    assert len(sidecar.logged("dead-lettered")) == 20


def test_a_refilled_store_is_asked_again_about_what_it_rejected(rig, new_topic):
    topic, letters = new_topic(), new_topic()
    store = rig.store(errors={"n1": Code.INVALID_ARGUMENT})
    topic.publish(nodes(3))
    flags = ["--store", store.address, "--dead-letter-topic", letters.name]
    sidecar = rig.sidecar(*topic.flags, *flags)
    sidecar.caught_up(topic)
    store.errors = {}
    store.restore(Database())
    sidecar.wait_until(lambda: store.graph() == topic.expected())
    assert len(letters.records()) == 1
