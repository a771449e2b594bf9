"""Builds the Kafka records of graph deltas, for those who publish them.

Each function raises `InvalidDelta`, naming the cause, for what the sidecar would refuse. `subject`
is the id of the entity that the delta comes from, and by default the element's own.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import orjson

from graphsink._errors import InvalidDelta
from graphsink._reader import names

__all__ = ["Record", "edge", "edge_tombstone", "node", "node_tombstone"]

_Scalar: TypeAlias = str | bool | int | float
_Properties: TypeAlias = Mapping[str, _Scalar | Sequence[_Scalar]]

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_RESERVED = ("id", "_version", "_deleted")
_MOST_VALUE_BYTES = 16 << 20


class Record(NamedTuple):
    """Give all three to the producer. Partition by murmur2 of the key, as Java's does."""

    key: bytes
    value: bytes
    headers: list[tuple[str, bytes]]


def node(
    id: str,
    version: int,
    labels: Iterable[str] = (),
    properties: _Properties | None = None,
    *,
    subject: str | None = None,
) -> Record:
    """A node's whole state at a version."""
    fields = {
        "labels": sorted({_identifier("a label", label) for label in names(labels)}),
        "properties": _properties(properties),
    }
    return _record("node", id, version, fields, subject)


def edge(
    id: str,
    version: int,
    type: str,
    from_id: str,
    to_id: str,
    properties: _Properties | None = None,
    *,
    subject: str | None = None,
) -> Record:
    """An edge's whole state at a version. Never reuse an id with another type or endpoints."""
    fields = {**_edge_fields(type, from_id, to_id), "properties": _properties(properties)}
    return _record("edge", id, version, fields, subject)


def node_tombstone(id: str, version: int, *, subject: str | None = None) -> Record:
    return _record("node", id, version, {}, subject, deleted=True)


def edge_tombstone(
    id: str, version: int, type: str, from_id: str, to_id: str, *, subject: str | None = None
) -> Record:
    return _record("edge", id, version, _edge_fields(type, from_id, to_id), subject, deleted=True)


def _record(
    element: str,
    id: str,
    version: int,
    fields: Mapping[str, object],
    subject: str | None,
    deleted: bool = False,
) -> Record:
    id = _id("id", id)
    if isinstance(version, bool) or not isinstance(version, int) or not 0 <= version < 2**63:
        raise InvalidDelta(f"version must be an int from 0 to 2**63 - 1, not {version!r}")
    kind = {"kind": "tombstone", "element": element} if deleted else {"kind": element}
    value = orjson.dumps({**kind, "id": id, "version": version, **fields})
    if len(value) > _MOST_VALUE_BYTES:
        raise InvalidDelta(f"the delta is {len(value)} bytes, over the limit of 16 MiB")
    key = f"{element}:{id}".encode()
    headers = [
        ("ce-specversion", b"1.0"),
        # The same delta gets the same id each time that it is published.
        ("ce-id", b"%b@%d" % (key, version)),
        ("ce-type", b"ankka.graph-delta.v1"),
        ("ce-subject", (id if subject is None else _id("subject", subject)).encode()),
        ("content-type", b"application/json"),
    ]
    return Record(key, value, headers)


def _edge_fields(type: str, from_id: str, to_id: str) -> dict[str, str]:
    return {
        "type": _identifier("type", type),
        "from": _id("from_id", from_id),
        "to": _id("to_id", to_id),
    }


def _properties(properties: _Properties | None) -> dict[str, object]:
    if properties is None:
        return {}
    if not isinstance(properties, Mapping):
        raise InvalidDelta(f"properties must be a mapping, not {type(properties).__name__}")
    checked = {}
    for given, value in properties.items():
        name = _text("a property's name", given)
        if name in _RESERVED:
            raise InvalidDelta(f"the property name {name!r} is reserved")
        checked[name] = _value(f"property {name!r}", value)
    return checked


def _value(what: str, value: object) -> object:
    if isinstance(value, str | bytes | bytearray | memoryview) or not isinstance(value, Sequence):
        return _scalar(what, value)
    items = [_scalar(f"an item of {what}", item) for item in value]
    kinds = sorted({type(item).__name__ for item in items})
    if not kinds:
        raise InvalidDelta(f"{what} is an empty array; leave it out")
    if len(kinds) > 1:
        hint = " (a whole number, such as 2.0, is an int)" if kinds == ["float", "int"] else ""
        raise InvalidDelta(f"{what} is an array that mixes {' and '.join(kinds)}{hint}")
    return items


def _scalar(what: str, value: object) -> _Scalar:
    """Returns exactly a str, bool, int or float, and a whole float as the int that it is."""
    if isinstance(value, str):
        return _text(what, value)
    if isinstance(value, bool):
        return value
    if not isinstance(value, int | float):
        raise InvalidDelta(f"{what} must be a str, bool, int or float, not {type(value).__name__}")
    if isinstance(value, float):
        if not math.isfinite(value):
            raise InvalidDelta(f"{what} is {value}, which JSON cannot hold")
        if not value.is_integer():
            return float(value)
    if not -(2**63) <= value < 2**63:
        raise InvalidDelta(f"{what} is a whole number that does not fit 64 bits")
    return int(value)


def _identifier(what: str, value: object) -> str:
    text = _text(what, value)
    if not _IDENTIFIER.fullmatch(text):
        raise InvalidDelta(f"{what} must match {_IDENTIFIER.pattern}, and {text!r} does not")
    return text


def _id(what: str, value: object) -> str:
    if not (text := _text(what, value)):
        raise InvalidDelta(f"{what} must not be empty")
    return text


def _text(what: str, value: object) -> str:
    """Returns a plain str, even for a member of a string enum."""
    if not isinstance(value, str):
        raise InvalidDelta(f"{what} must be a str, not {type(value).__name__}")
    try:
        return value.encode().decode()
    except UnicodeEncodeError:
        raise InvalidDelta(f"{what} has a lone surrogate, which UTF-8 cannot hold") from None
