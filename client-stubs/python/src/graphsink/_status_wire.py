"""Fills the classes of `graphsink.status` from the messages whose fields they name."""

from dataclasses import is_dataclass
from datetime import UTC, datetime
from types import NoneType
from typing import Any, TypeVar, get_args, get_origin

from google.protobuf.message import Message

T = TypeVar("T")


def read(kind: type[T], message: Message, **given: object) -> T:
    """`given` are the fields that the message does not have."""
    fields = {
        name: _field(message, name, annotation)
        for name, annotation in kind.__annotations__.items()
        if name not in given
    }
    return kind(**fields, **given)


def _field(message: Message, name: str, annotation: Any) -> object:
    value = getattr(message, name)
    if enum := message.DESCRIPTOR.fields_by_name[name].enum_type:
        # A newer sidecar may send a value that this SDK does not know.
        zero = enum.values_by_number[0]
        prefix = zero.name.removesuffix("UNSPECIFIED")
        return enum.values_by_number.get(value, zero).name.removeprefix(prefix).lower()
    arguments = get_args(annotation)
    if get_origin(annotation) is list:
        return [_value(arguments[0], item) for item in value]
    if NoneType in arguments:
        return _value(arguments[0], value) if message.HasField(name) else None
    return _value(annotation, value)


def _value(kind: type[object], value: Any) -> object:
    if kind is datetime:
        return value.ToDatetime(UTC)
    return read(kind, value) if is_dataclass(kind) else value
