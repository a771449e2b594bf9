"""Short ways to write deltas, and seeded histories of them."""

import json
import random
from collections.abc import Iterable
from typing import Any

type Delta = dict[str, Any]


def node(id: str, version: int = 1, *labels: str, **properties: Any) -> Delta:
    return {
        "kind": "node",
        "id": id,
        "version": version,
        "labels": list(labels),
        "properties": properties,
    }


def edge(id: str, start: str, type: str, end: str, version: int = 1, **properties: Any) -> Delta:
    ends = {"from": start, "to": end}
    return {
        "kind": "edge",
        "id": id,
        "version": version,
        "type": type,
        **ends,
        "properties": properties,
    }


def tombstone(delta: Delta, version: int) -> Delta:
    identity: Delta = {name: delta[name] for name in ("id", "type", "from", "to") if name in delta}
    return {"kind": "tombstone", "element": delta["kind"], "version": version, **identity}


def nodes(count: int, prefix: str = "n") -> list[Delta]:
    return [node(f"{prefix}{i}", 1, "Thing", i=i) for i in range(count)]


def history(count: int, seed: int = 1, *, ordered: bool = False) -> list[Delta]:
    """Updates and deletions, about four an element, with no version used twice.

    Unless `ordered`, they are shuffled, so that many arrive stale.
    """
    rng = random.Random(seed)
    elements = max(1, count // 8)
    deltas = []
    for version in range(count):
        i = rng.randrange(elements)
        choices: list[dict[str, Any]] = [
            {},
            {"n": version, "ok": True},
            {"text": 'žlutý "kůň"\n', "xs": [0.5, version + 0.25]},
        ]
        properties = rng.choice(choices)
        if rng.random() < 0.5:
            labels = rng.sample(["Person", "Admin", "Place"], rng.randrange(3))
            delta = node(f"n{i}", version, *labels, **properties)
        else:
            # Half of the far ends never get a delta, and stay placeholders.
            end = f"n{i * 7 % (2 * elements)}"
            delta = edge(f"e{i}", f"n{i}", ("KNOWS", "OWNS")[i % 2], end, version, **properties)
        deltas.append(tombstone(delta, version) if rng.random() < 0.15 else delta)
    if not ordered:
        rng.shuffle(deltas)
    return deltas


def key(delta: Delta) -> str:
    return f"{delta.get('element', delta['kind'])}:{delta['id']}"


def lines(deltas: Iterable[Delta]) -> str:
    return "".join(json.dumps(delta) + "\n" for delta in deltas)


def raw_node(id: str, properties: str) -> str:
    """A node whose properties are spelled exactly as given."""
    return f'{{"kind":"node","id":"{id}","version":1,"properties":{properties}}}'
