"""`graphsink verify`: a store against its topic, and the audit of a topic."""

import json
import threading

from integration.support.deltas import edge, history, key, node, nodes, tombstone
from integration.support.model import parse
from integration.support.programs import GRAPHSINK, graphsink, refusal


def verify(topic, *flags, code=0):
    result = graphsink("verify", *topic.flags, *flags, code=code)
    return parse(result.stdout), result.stderr


def test_a_store_that_equals_its_topic_passes(rig, new_topic, reference_store):
    topic = new_topic(3)
    topic.publish(history(2000))
    sidecar = rig.sidecar(*topic.flags, *reference_store)
    findings, summary = verify(topic, "--address", sidecar.address)
    assert not findings
    assert f"{len(topic.expected())} elements in the store: 0 missing, 0 extra, 0 diff" in summary


def test_one_changed_one_missing_and_one_extra_among_a_million(rig, kafka, new_topic):
    def line(i, n):
        return f'{{"kind":"node","id":"n{i}","version":1,"properties":{{"n":{n},"f":0.5}}}}\n'

    published = [line(i, i) for i in range(1_000_000)]
    topic, store = new_topic(4), rig.address()
    graphsink("publish", rig.file("".join(published)), *topic.flags)
    published[5] = line(5, 6)
    published[500_000] = line("extra", 0)
    # The same, as another store might spell it.
    published[7] = published[7].replace('"n":7,"f":0.5', '"f": 5e-1, "n": 7')
    rig.serve_store(store)
    rig.once("--file", rig.file("".join(published)), "--store", store)

    findings, summary = verify(topic, "--store", store, "--wait", "100ms", code=1)
    by_problem = {finding["problem"]: finding for finding in findings}
    assert {problem: finding["id"] for problem, finding in by_problem.items()} == {
        "differing": "n5",
        "missing": "n500000",
        "extra": "nextra",
    }
    differing = by_problem["differing"]
    assert (differing["topic"]["properties"]["n"], differing["store"]["properties"]["n"]) == (5, 6)
    assert "1000000 elements in the store: 1 missing, 1 extra, 1 differing" in summary


def test_it_is_right_while_deltas_flow(rig, new_topic):
    topic, store = new_topic(3), rig.address()
    deltas = history(60_000, ordered=True)
    topic.publish(deltas[:10_000])
    rig.serve_store(store)
    rig.sidecar(*topic.flags, "--store", store, "--max-wait", "200ms").caught_up(topic)
    stop = threading.Event()

    def flow():
        producer = topic.producer({"linger.ms": 0})
        for delta in deltas[10_000:]:
            producer.produce(topic.name, json.dumps(delta), key(delta))
            if stop.wait(0.001):
                break
        producer.flush()

    writer = threading.Thread(target=flow)
    writer.start()
    try:
        results = [verify(topic, "--store", store) for _ in range(4)]
    finally:
        stop.set()
        writer.join()
    assert not any(findings for findings, _ in results)
    assert any("changed on the topic during the check" in summary for _, summary in results)


def test_repair_applies_what_is_missing_or_behind_and_says_what_it_cannot(rig, new_topic):
    topic, store = new_topic(), rig.address()
    link = edge("e", "a", "T", "placeholder")
    topic.publish([node("a", 1), node("a", 2, x=1), link, tombstone(node("gone"), 3), *nodes(3000)])
    rig.serve_store(store)
    rig.once("--file", rig.file([node("a", 1)]), "--store", store)
    flags = ["--store", store, "--wait", "100ms"]
    findings, summary = verify(topic, *flags, "--repair", "--limit", 10)
    assert len(findings) == 10 and "3003 missing, 0 extra, 1 differing" in summary
    assert "3004 repaired" in summary
    assert not verify(topic, *flags)[0]

    rig.once("--file", rig.file([node("a", 9), node("stray")]), "--store", store)
    findings, summary = verify(topic, *flags, "--repair", code=1)
    assert [finding["problem"] for finding in findings] == ["differing", "extra"]
    assert "0 repaired" in summary


def test_an_empty_store_does_not_pass(new_topic):
    topic = new_topic()
    topic.publish(nodes(3))
    findings, log = verify(topic, "--wait", "2s", "--", GRAPHSINK, "serve-store", code=1)
    assert len(findings) == 3 and "the store is behind" in log


def test_the_audit_finds_each_writer_mistake(new_topic):
    topic = new_topic()
    topic.publish([node("lower", 2), node("same", 1, x=1), node("void"), node("invalid")])
    topic.publish([edge("reused", "lower", "T", "same"), edge("e", "lower", "T", "unfilled")])
    # A repeat, however it is spelled, and the removal of a deleted element, are no mistakes.
    topic.publish([node("repeat", x=1, y=2), node("repeat", y=2.0, x=1), tombstone(node("old"), 2)])
    topic.send([("node:old", None)])
    findings, summary = verify(topic)
    assert findings == [{"problem": "placeholder", "id": "unfilled"}]
    assert "0 mistakes" in summary

    topic.publish([node("lower", 1), node("same", 1, x=2), edge("reused", "lower", "T", "void", 2)])
    topic.send([("node:void", None), ("node:invalid", "{")])
    topic.publish([node("mended", 2), node("mended", 1), node("mended", 3)])
    findings, summary = verify(topic, code=1)
    assert [(f["problem"], f["key"], f["offset"], f["stands"]) for f in findings[:-1]] == [
        ("lower-version", "node:lower", 10, True),
        ("same-version", "node:same", 11, True),
        ("edge-id-reused", "edge:reused", 12, True),
        ("no-value-over-live", "node:void", 13, True),
        ("invalid-over-live", "node:invalid", 14, True),
        ("lower-version", "node:mended", 16, False),
    ]
    assert "5 mistakes that stand, 1 that a later delta mended, 1 placeholders" in summary


def test_a_topic_that_is_named_twice_is_read_once(new_topic):
    topic = new_topic()
    topic.publish([node("a", 1), node("a", 2)])
    findings, summary = verify(topic, "--topic", f"{topic.name}, {topic.name}")
    assert not findings
    assert "2 records" in summary


def test_what_it_cannot_check_is_an_error(rig, new_topic):
    topic = new_topic()
    assert "--store" in refusal("verify", *topic.flags, "--repair")
    assert "GraphReader" in refusal("verify", *topic.flags, "--store", rig.store().address, code=1)
    assert "does not exist" in refusal("verify", *topic.flags, "--topic", "absent", code=1)


def test_events_are_checked_through_their_mapping(rig, new_topic):
    topic = new_topic(2, "delete")
    rule = {"topic": topic.name, "version": {"field": "v"}, "nodes": {"n": {"id": "n:{k}"}}}
    mapping = rig.file(json.dumps({"rules": [rule]}), ".yaml")
    topic.send((str(i % 7), json.dumps({"k": i % 7, "v": i})) for i in range(50))
    sidecar = rig.sidecar(*topic.flags, "--mapping", mapping)
    flags = ["--address", sidecar.address, "--mapping"]
    assert "7 elements in the store: 0 missing" in verify(topic, *flags, mapping)[1]
    other = rig.file(mapping.read_text().replace("n:{k}", "m:{k}"), ".yaml")
    assert "7 missing, 7 extra" in verify(topic, *flags, other, code=1)[1]


def test_bad_records_pass_only_once_the_store_is_past_them(rig, new_topic):
    topic, store = new_topic(), rig.address()
    topic.publish([node("a")])
    topic.send([("node:unwanted", json.dumps(node("unwanted"))), ("node:bad", "{")])
    rig.serve_store(store)
    flags = ["--store", store, "--skip", f"{topic.name}:0:1"]
    rig.once(*topic.flags, *flags, code=1)
    findings, summary = verify(topic, *flags, "--wait", "100ms", "--repair", code=1)
    assert not findings and "may be held on" in summary
    rig.once(*topic.flags, *flags, "--skip", f"{topic.name}:0:2")
    assert "1 bad records were left out" in verify(topic, *flags)[1]
