"""What a newcomer is likely to type by mistake gets the way to say it."""

import pytest

from harness.paths import ROOT
from integration.support.programs import refusal

EXAMPLE = ROOT / "examples/enrollments"


@pytest.mark.parametrize(
    ("command", "hint"),
    [
        ("run --file - python store.py", "goes after --"),
        ("conformance python store.py", "goes after --"),
        ("run --file - --store neo4j", "-- graphsink-neo4j"),
        ("run --file - --store postgresql://me:secret@127.0.0.1/graph", "-- graphsink-postgres"),
        ("run --file - --http 9626", "--http: give HOST:PORT"),
        ("validate mapping.yaml", "give --mapping"),
    ],
)
def test_a_natural_mistake(rig, command, hint):
    line = refusal(*command.split(), env={"GRAPHSINK_LISTEN": rig.address()})
    assert hint in line and "secret" not in line


@pytest.mark.parametrize("command", ["run", "verify"])
@pytest.mark.parametrize("other", ["", "- {topic: views, ignore: true}"])
def test_a_table_that_no_topic_would_bring(rig, kafka, command, other):
    mapping = rig.file("rules:\n- {debezium: orders, nodes: {order: {id: '{id}'}}}\n" + other)
    flags = ["--brokers", kafka.brokers, "--mapping", mapping, "--store", rig.address()]
    assert ":2: this rule names no topic" in refusal(command, *flags)


@pytest.mark.parametrize("flag", ["--mapping", "--config"])
def test_an_export_never_overwrites_the_settings(rig, flag):
    files = {
        "--mapping": rig.file((EXAMPLE / "mapping.yaml").read_text(), ".yaml"),
        "--config": rig.file("once = true\n", ".toml"),
    }
    flags = [f"{name}={path}" for name, path in files.items()]
    flags += ["--file", EXAMPLE / "events.jsonl", "--listen", rig.address()]
    assert f"write over {flag}" in refusal("run", *flags, "--export", files[flag])
