"""`graphsink validate`."""

import json
import re

import pytest

from integration.support.deltas import edge, lines, node, nodes, raw_node, tombstone
from integration.support.programs import graphsink, refusal


def reported(result):
    return dict(re.findall(r"line (\d+)\b(.*)", result.stdout))


def test_a_good_file_is_counted(rig):
    deltas = [*nodes(3), edge("e", "a", "T", "b"), tombstone(node("a"), 2)]
    summary = graphsink("validate", rig.file(deltas)).stdout
    assert "5 deltas" in summary and "0 bad" in summary
    assert graphsink("validate", "-", stdin=lines(deltas)).stdout == summary


def test_every_bad_line_is_reported_with_its_rule(rig):
    text = [
        lines(nodes(1)),
        '{"kind":"node"\n',
        "\n",
        lines([node("a", -1)]),
        lines([{"key": "node:b", "value": node("a")}]),
        raw_node("a", '{"p":"' + "x" * (17 << 20) + '"}') + "\n",
        lines(nodes(1)),
        raw_node("a", '{"p":null}'),
    ]
    result = graphsink("validate", rig.file("".join(text)), code=1)
    rules = {"2": "JSON", "4": "'version'", "5": "node:a", "6": "16 MiB", "8": "'p'"}
    assert reported(result).keys() == rules.keys()
    assert all(rule in reported(result)[line] for line, rule in rules.items())
    assert "5 bad" in result.stderr


def test_line_numbers_hold_in_a_large_file(rig):
    deltas = [node(f"n{i}", -1 if i % 7001 == 0 else 1) for i in range(1, 50_001)]
    result = graphsink("validate", rig.file(deltas), code=1)
    assert list(reported(result)) == [str(line) for line in range(7001, 50_001, 7001)]


def test_what_cannot_be_read_is_named(rig):
    for path in (rig.path(), rig.folder):
        assert str(path) in refusal("validate", path, code=1)
    assert "UTF-16" in refusal("validate", rig.file(lines(nodes(1)).encode("utf-16")), code=1)


@pytest.mark.parametrize("before", [" 1", " nodes", " a:", " b]", "  properties", " id:"])
def test_a_no_break_space_in_a_mapping_is_named(rig, before):
    text = "rules:\n- version: 1\n  nodes:\n    a:\n      id: 'x\xa0'\n      properties: [a, b]\n"
    events = rig.file('{"a": 1, "b": 2}')
    made = json.loads(graphsink("validate", "--mapping", rig.file(text), events).stdout)
    assert (made["id"], made["properties"]) == ("x\xa0", {"a": 1, "b": 2})
    pasted = rig.file(text.replace(before, "\xa0" + before[1:]))
    assert "no-break space" in refusal("validate", "--mapping", pasted, events)
