"""Events through --mapping, from topics and files, and the enrollments example."""

import json
import os
import random
import re
import subprocess

import pytest

from harness.paths import ROOT
from integration.support.model import parse
from integration.support.programs import GRAPHSINK, graphsink
from integration.support.waiting import DEADLINE_SECONDS

EXAMPLE = ROOT / "examples/enrollments"
MAPPING = EXAMPLE / "mapping.yaml"
LINES = (EXAMPLE / "events.jsonl").read_text().splitlines()
STATES = {
    "enrollment:s1/MATH101/2026-spring": ("COMPLETED", "A"),
    "enrollment:s1/HIST210/2026-spring": ("DROPPED", None),
    "enrollment:s2/MATH101/2026-spring": ("ENROLLED", None),
    "enrollment:s2/MATH101/2026-fall": ("ENROLLED", None),
}
USERS = """
rules:
  - topic: {topic}
    version: offset
    no_value: delete
    nodes:
      user: {{id: "user:{{$key}}", properties: [name, $headers.origin]}}
"""
# Each of these events of 1 KB becomes 10 MB of deltas.
SWELLING = f"""
rules:
  - version: {{field: number}}
    nodes:
      item:
        each: items
        id: "item:{{$item}}"
        properties: [$value.number, {", ".join(f"copy{n}: $value.text" for n in range(200))}]
"""
SWELLING_EVENTS = "".join(
    json.dumps({"number": number, "text": "x" * 500, "items": list(range(100))}) + "\n"
    for number in range(20)
)


def states(export):
    nodes = {e["id"]: e["properties"] for e in parse(export) if e.get("labels") == ["Enrollment"]}
    return {id: (node["status"], node.get("grade")) for id, node in nodes.items()}


def run_example(rig, *arguments, **variables):
    result = subprocess.run(
        [EXAMPLE / "run", *arguments],
        env={
            **os.environ,
            "PATH": f"{GRAPHSINK.parent}:{os.environ['PATH']}",
            "ENROLLMENTS_DB": str(rig.folder / "graph.db"),
            "GRAPHSINK_LISTEN": rig.address(),
            **variables,
        },
        capture_output=True,
        text=True,
        timeout=DEADLINE_SECONDS,
    )
    assert result.returncode == 0, result.stderr
    handled = re.search(r"done: (\d+) applied, (\d+) stale", result.stderr)
    return states(result.stdout), (int(handled[1]) + int(handled[2])) // 7


def test_the_example_resumes_a_file(rig):
    file = rig.file("\n".join(LINES[:5]) + "\n")
    assert run_example(rig, file)[1] == 5
    file.write_text("\n".join(LINES) + "\n")
    assert run_example(rig, file) == (STATES, 2)


def test_the_example_resumes_a_topic(kafka, new_topic, rig):
    topic = new_topic(policy="delete")
    variables = {"GRAPHSINK_BROKERS": kafka.brokers, "GRAPHSINK_TOPIC": topic.name}
    topic.send((None, line) for line in LINES[:5])
    assert run_example(rig, **variables)[1] == 5
    topic.send((None, line) for line in LINES[5:])
    assert run_example(rig, **variables) == (STATES, 2)


def test_shuffled_and_repeated_events_converge(new_topic, rig):
    chance = random.Random(6)
    events = [
        {
            "studentId": f"s{chance.randrange(20)}",
            "courseCode": f"c{chance.randrange(3)}",
            "term": "t",
            "status": f"state {number}",
            "occurredAt": 1_769_851_800_000_000 + 250 * number,
        }
        for number in range(500)
    ]
    latest = {f"enrollment:{e['studentId']}/{e['courseCode']}/t": e for e in events}
    graphs = []
    for repeats in (1, 3):
        topic = new_topic(partitions=4, policy="delete")
        mixed = chance.sample(events * repeats, len(events) * repeats)
        topic.send((str(number), json.dumps(event)) for number, event in enumerate(mixed))
        export = rig.once(*topic.flags, "--mapping", MAPPING, "--export", "-").stdout
        assert states(export) == {id: (event["status"], None) for id, event in latest.items()}
        graphs.append({e["id"]: e | {"version": None} for e in parse(export)})
    assert graphs[0] == graphs[1]


def test_an_event_that_lacks_a_field_holds_its_partition(new_topic, rig):
    topic = new_topic(partitions=2, policy="delete")
    lacking = LINES[1].replace('"courseCode":"MATH101",', "")
    topic.send([(None, LINES[0]), (None, lacking), (None, LINES[6])], partition=0)
    topic.send([(None, LINES[2])], partition=1)
    sidecar = rig.sidecar(*topic.flags, "--mapping", MAPPING)
    sidecar.at(1, 1, state="HELD")
    assert "field 'courseCode' is missing" in sidecar.ask("status").stdout
    assert all(id.startswith("enrollment:s1/") for id in states(sidecar.ask("export").stdout))


def test_keys_headers_and_records_with_no_value(kafka, new_topic, rig):
    topic = new_topic()
    producer = topic.producer()
    for key, value in [("a", '{"name":"A"}'), ("b", '{"name":"B"}'), ("b", None)]:
        producer.produce(topic.name, value, key, headers={"origin": "web"})
    assert producer.flush(DEADLINE_SECONDS) == 0
    records = [
        {"key": r.key().decode(), "value": r.value() and json.loads(r.value())}
        | {"headers": {"origin": "web"}}
        for r in topic.records()
    ]
    file = rig.file("".join(json.dumps(record) + "\n" for record in records))
    mapping = rig.file(USERS.format(topic=topic.name), ".yaml")
    for source in (["--brokers", kafka.brokers], ["--file", file, "--records"]):
        export = rig.once(*source, "--mapping", mapping, "--export", "-").stdout
        assert {e["id"]: (e["version"], e["deleted"], e["properties"]) for e in parse(export)} == {
            "user:a": (1, False, {"name": "A", "origin": "web"}),
            "user:b": (3, True, {}),
        }


def test_events_that_swell_are_read_without_a_hold(new_topic, rig):
    topic = new_topic(partitions=1, policy="delete")
    topic.send((None, line) for line in SWELLING_EVENTS.splitlines())
    mapping = rig.file(SWELLING, ".yaml")
    for source in (topic.flags, ["--file", rig.file(SWELLING_EVENTS)]):
        result = rig.once(*source, "--mapping", mapping, "--export", "-")
        assert "held" not in result.stderr
        handled = re.search(r"done: (\d+) applied, (\d+) stale", result.stderr)
        assert int(handled[1]) + int(handled[2]) == 20 * 100
        assert [e["properties"]["number"] for e in parse(result.stdout)] == [19] * 100


def test_a_push_that_swells_is_too_large(rig):
    mapping = rig.file(SWELLING, ".yaml")
    sidecar = rig.sidecar("--push", "--http", "127.0.0.1:0", "--mapping", mapping)
    sidecar.in_state("CAUGHT_UP")
    status, answer = sidecar.http("/v1/records", SWELLING_EVENTS)
    assert status == 413 and "17 MiB" in answer


def test_changed_rules_stop_a_sink_with_a_filled_store(rig):
    address = rig.address()
    rig.serve_store(address)
    flags = ["--file", EXAMPLE / "events.jsonl", "--store", address, "--mapping"]
    rig.once(*flags, MAPPING)
    rig.once(*flags, rig.file("# A comment\n" + MAPPING.read_text(), ".yaml"))
    changed = rig.file(MAPPING.read_text().replace("IN_TERM", "DURING"), ".yaml")
    assert "empty the store" in rig.once(*flags, changed, code=1).stderr


def test_a_wrong_mapping_fails_at_start_with_its_line(rig):
    wrong = rig.file(MAPPING.read_text().replace("labels: Enrollment", "lables: X"), ".yaml")
    result = rig.once("--file", EXAMPLE / "events.jsonl", "--mapping", wrong, code=2)
    assert f"{wrong}:7: unknown key 'lables' in a node; did you mean 'labels'?" in result.stderr


def test_validate_prints_deltas_and_names_bad_lines():
    event = json.loads(LINES[0]) | {"value": "not a wrapper"}
    one_line = graphsink("validate", "--mapping", MAPPING, "-", stdin=json.dumps(event)).stdout
    assert graphsink("validate", "-", stdin=one_line).stdout.startswith("7 deltas (4 nodes, 3 e")
    spread = json.dumps(event, indent=2)
    assert graphsink("validate", "--mapping", MAPPING, "-", stdin=spread).stdout == one_line
    bad = graphsink("validate", "--mapping", MAPPING, "-", stdin=f"{LINES[0]}\n{{}}\n", code=1)
    assert re.search("line 2.*'occurredAt' is missing", bad.stderr)


@pytest.mark.parametrize("page", ["mappings.md", "debezium.md"])
def test_the_mappings_of_the_docs_are_valid(rig, page):
    text = (ROOT / "docs" / page).read_text()
    mappings = re.findall(r"^```yaml\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)
    assert mappings
    for mapping in mappings:
        assert "is valid" in graphsink("validate", "--mapping", rig.file(mapping, ".yaml")).stdout
