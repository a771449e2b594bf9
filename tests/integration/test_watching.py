"""Seeing what the sidecar does: tail, JSON logs and drawings."""

import json
import subprocess
from xml.etree import ElementTree

from integration.support.deltas import edge, node, nodes
from integration.support.model import graph, parse
from integration.support.programs import GRAPHSINK
from integration.support.protos import connect, sink_grpc, sink_pb


def tail(rig, sidecar, *flags):
    sidecar.wait_until(sidecar.status)
    process = rig.process(GRAPHSINK, "tail", "--address", sidecar.address, *flags)
    process.wait_until(lambda: process.logged("watching"))
    return process


def test_tail_shows_what_is_applied_and_refused_with_its_offset(rig, new_topic):
    topic = new_topic()
    sidecar = rig.sidecar(*topic.flags)
    everything, refused = tail(rig, sidecar), tail(rig, sidecar, "--refused")
    topic.publish([node("a", 2, "A", n=1), node("a", 1), node("b"), edge("e", "a", "T", "b")])
    topic.send([("node:bad", "{")])
    sidecar.held("BROKEN_RULE")
    sidecar.ask("skip", "--partition", 0, "--offset", 4)
    sidecar.caught_up(topic)
    sidecar.stop()
    assert everything.exit_status() == refused.exit_status() == 0
    events = parse(everything.output())
    assert [event["offset"] for event in events] == [0, 2, 3, 4, 4]
    assert graph(event["applied"] for event in events[:3]) == topic.expected()
    assert [(e["refused"], e["key"]) for e in events[3:]] == [
        ("held", "node:bad"),
        ("skipped", "node:bad"),
    ]
    assert parse(refused.output()) == events[3:]


def test_a_watcher_that_does_not_read_misses_deltas_and_stops_nothing(rig, new_topic):
    topic, total = new_topic(2), 3000
    sidecar = rig.sidecar(*topic.flags)
    sidecar.caught_up(topic)
    with connect(sidecar.address) as channel:
        stream = sink_grpc.SinkStub(channel).Tail(sink_pb.TailRequest())
        assert not next(stream).events
        topic.publish((node(f"n{i}", text="x" * 20_000) for i in range(total)), codec="lz4")
        sidecar.caught_up(topic)
        seen = missed = 0
        while seen + missed < total:
            response = next(stream)
            seen, missed = seen + len(response.events), missed + response.missed
    assert seen > 0 and missed > 0 and seen + missed == total


def test_every_log_line_is_json_on_request(rig):
    file = rig.file(b'{"key":"a\\n\\"b\xff","value":{}}\n')
    result = rig.once("--file", file, "--log-format", "json", code=1)
    entries = [json.loads(line) for line in result.stderr.splitlines()]
    assert all(entry.keys() == {"time", "level", "message"} for entry in entries)
    assert entries[-1]["level"] == "error" and "not everything" in entries[-1]["message"]


def test_neighbors_draws_any_ids_as_text(rig):
    odd = '"] evil -> x [label="\\N &amp;\\'
    deltas = [*nodes(1), edge("e", "n0", "KNOWS", odd), edge("f", "n0", "OWNS", "n1")]
    sidecar = rig.sidecar("--file", rig.file(deltas))
    sidecar.in_state("CAUGHT_UP")
    dot = sidecar.ask("neighbors", "n0", "--dot").stdout
    drawn = ElementTree.fromstring(subprocess.check_output(["dot", "-Tsvg"], input=dot, text=True))
    texts = sorted(each.text for each in drawn.findall(".//{*}text"))
    assert texts == sorted(["n0", ":Thing", "n1", odd, "KNOWS", "OWNS"])
