"""The graph that the contract says a store must hold. It shares no logic with any store."""

import json
from collections.abc import Iterable
from typing import Any

from integration.support.deltas import Delta

type Element = dict[str, Any]
# Each element's export line by its identity. As text, 1 differs from 1.0 and from true.
type Graph = dict[tuple[str, ...], str]


def model(deltas: Iterable[Delta]) -> Graph:
    """Each element at its highest version, and the first of them on a tie."""
    elements = [_element(delta) for delta in deltas]
    ends = {element[end] for element in elements for end in ("from", "to") if end in element}
    elements += [_element({"kind": "node", "id": id, "version": -1}) for id in ends]
    winners: dict[tuple[str, ...], Element] = {}
    for element in sorted(elements, key=lambda element: -element["version"]):
        winners.setdefault(_identity(element), element)
    return graph(winners.values())


def graph(elements: Iterable[Element]) -> Graph:
    result: Graph = {}
    for element in elements:
        assert _identity(element) not in result, f"{element} is there twice"
        result[_identity(element)] = json.dumps(element, sort_keys=True)
    return result


def parse(export: str) -> list[Element]:
    # Not splitlines, which also splits at characters that a JSON string may hold.
    return [json.loads(line) for line in export.split("\n") if line]


def exported(export: str) -> Graph:
    return graph(parse(export))


def _identity(element: Element) -> tuple[str, ...]:
    return tuple(element[f] for f in ("element", "id", "type", "from", "to") if f in element)


def _element(delta: Delta) -> Element:
    deleted = delta["kind"] == "tombstone"
    state = {} if deleted else delta
    element = {
        "element": delta["element"] if deleted else delta["kind"],
        "id": delta["id"],
        "version": _value(delta["version"]),
        "deleted": deleted,
        "properties": {k: _value(v) for k, v in (state.get("properties") or {}).items()},
    }
    if element["element"] == "node":
        return element | {"labels": sorted(set(state.get("labels") or []))}
    return element | {field: delta[field] for field in ("type", "from", "to")}


def _value(value: Any) -> Any:
    if isinstance(value, list):
        return [_value(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
