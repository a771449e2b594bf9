"""examples/shopping-cart: a Python consumer, a topic of deltas, and a second sink."""

import json
import random

import pytest

from harness.paths import BUILD, ROOT
from integration.support.examples import run_example

EXAMPLE = ROOT / "examples/shopping-cart"
CONSUMER = ["--consumer", "command", "--", BUILD / "bin/graphsink-python", EXAMPLE / "consumer.py"]


def elements(text):
    return [json.loads(line) for line in text.splitlines() if line.startswith("{")]


def quantities(text):
    lines = (e for e in elements(text) if e.get("type") == "CONTAINS" and not e["deleted"])
    return {(e["from"], e["to"]): e["properties"]["quantity"] for e in lines}


def test_the_one_command(rig):
    *_, in_cart, with_mug = run_example("shopping-cart", rig.folder).split("\n$ ")
    assert quantities(in_cart) == {("cart:c1", "product:mug"): 4, ("cart:c1", "product:teapot"): 1}
    assert quantities(with_mug) == {("cart:c1", "product:mug"): 4, ("cart:c2", "product:mug"): 2}


def test_shuffled_and_repeated_events_on_kafka_give_the_same_graph(rig, new_topic):
    in_order = rig.once("--file", EXAMPLE / "events.jsonl", "--export", "-", *CONSUMER).stdout
    carts = {e["id"]: e for e in elements(in_order) if e["id"].startswith("cart:")}
    assert carts["cart:c1"]["properties"] == {"checkedOut": True}
    assert carts["cart:c3"]["deleted"]

    records = elements((EXAMPLE / "events.jsonl").read_text()) * 2
    random.Random(1).shuffle(records)
    events, graph = new_topic(3, "delete"), new_topic(2)
    events.send((r["key"], r["value"] and json.dumps(r["value"])) for r in records)
    rig.once(*events.flags, "--store", f"topic:{graph.name}", *CONSUMER)
    shuffled = rig.once(*graph.flags, "--export", "-").stdout
    assert sorted(shuffled.splitlines()) == sorted(in_order.splitlines())


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"key":"c1","value":{"type":"CheckedOut"}}', "a field of this CheckedOut"),
        ('{"type":"CheckedOut","sequence":1}', "names no cart"),
    ],
)
def test_a_bad_event_is_rejected(rig, line, reason):
    assert reason in rig.once("--file", rig.file(line + "\n"), *CONSUMER, code=1).stderr
