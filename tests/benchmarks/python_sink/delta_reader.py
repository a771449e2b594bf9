"""Parses a record with orjson and checks it against ankka.graph-delta.v1.

orjson cannot report a repeated name, so the baseline is spared that one rule.
"""

import json
import math
from decimal import Decimal
from typing import Any

import orjson

EdgeKey = tuple[str, str, str, str]
# (version, deleted, labels, properties)
State = tuple[int, bool, Any, dict[str, Any]]

_NONE: dict[str, Any] = {}


class _Inexact(Exception):
    """A whole number may have been rounded on its way through a double."""


def read(key: bytes | None, value: bytes) -> tuple[str | EdgeKey, State]:
    """Returns a node's id or an edge's key, and its new state. Raises ValueError if it is bad."""
    try:
        return _check(key, orjson.loads(value))
    except _Inexact:
        return _check(key, json.loads(value, parse_float=Decimal))


def _check(key: bytes | None, delta: Any) -> tuple[str | EdgeKey, State]:
    if type(delta) is not dict:
        raise ValueError("not a JSON object")
    element, id, version = delta.get("kind"), delta.get("id"), delta.get("version")
    if type(id) is not str or not id:
        raise ValueError("id must be a non-empty string")
    if type(version) is not int:
        version = _scalar(version)
    if type(version) is not int or not 0 <= version < 2**63:
        raise ValueError("version must be a whole number, 0 or more")
    if deleted := element == "tombstone":
        element = delta.get("element")
    if key != f"{element}:{id}".encode():
        raise ValueError(f"the key must be {element}:{id}")
    properties = _NONE if deleted else _properties(delta.get("properties"))

    if element == "node":
        labels = None if deleted else delta.get("labels")
        if labels is None:
            return id, (version, deleted, (), properties)
        if type(labels) is not list:
            raise ValueError("labels must be an array")
        for label in labels:
            if not (type(label) is str and label.isascii() and label.isidentifier()):
                raise ValueError("a label must be an identifier")
        return id, (version, deleted, labels, properties)

    if element != "edge":
        raise ValueError("unknown kind or element")
    kind, start, end = delta.get("type"), delta.get("from"), delta.get("to")
    if not (type(kind) is str and kind.isascii() and kind.isidentifier()):
        raise ValueError("type must be an identifier")
    if not (type(start) is str and start and type(end) is str and end):
        raise ValueError("from and to must be node ids")
    return (id, kind, start, end), (version, deleted, (), properties)


def _properties(properties: Any) -> dict[str, Any]:
    if properties is None:
        return _NONE
    if type(properties) is not dict:
        raise ValueError("properties must be an object")
    if "id" in properties or "_version" in properties or "_deleted" in properties:
        raise ValueError("a property has a reserved name")
    for name, value in properties.items():
        kind = type(value)
        if kind is str or kind is bool:
            continue
        if (kind is int and value < 2**63) or (kind is float and not value.is_integer()):
            continue
        properties[name] = _array(value) if kind is list else _scalar(value)
    return properties


def _array(items: list[Any]) -> list[Any]:
    values = [_scalar(item) for item in items]
    if len(set(map(type, values))) != 1:
        raise ValueError("an array must be of one type, and not empty")
    return values


def _scalar(value: Any) -> Any:
    kind = type(value)
    if kind is str or kind is bool:
        return value
    if kind is float:
        if not value.is_integer():
            return value
        if abs(value) >= 2**53:
            raise _Inexact
    elif kind is Decimal:
        if value != value.to_integral_value() and math.isfinite(value):
            return float(value)
    elif kind is not int:
        raise ValueError("not a string, boolean or number")
    if not -(2**63) <= value < 2**63:
        raise ValueError("a whole number must fit 64 bits")
    return int(value)
