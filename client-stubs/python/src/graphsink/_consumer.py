"""What a consumer's handler is given, and what it returns."""

import json
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, TypeAlias

from graphsink import deltas
from graphsink._errors import Rejected

# Text is sent as UTF-8, and a mapping as JSON.
Payload: TypeAlias = bytes | str | Mapping[str, Any]
Headers: TypeAlias = Mapping[str, bytes | str] | Iterable[tuple[str, bytes | str]]

EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(slots=True, kw_only=True)
class Record:
    """One record of a topic, line of a file, or pushed event."""

    topic: str = ""
    partition: int = 0
    offset: int = 0
    # Milliseconds since 1970, or 0 if the record has no time.
    timestamp_ms: int = 0
    key: bytes | None = None
    # Empty for a deletion.
    value: bytes = b""
    # What it is about: its `ce-subject` header, or else its key. Empty if that is not UTF-8.
    subject: str = ""
    # In order. A name may repeat.
    headers: list[tuple[str, bytes]] = field(default_factory=list)

    @property
    def timestamp(self) -> datetime | None:
        return EPOCH + timedelta(milliseconds=self.timestamp_ms) if self.timestamp_ms else None

    def header(self, name: str) -> bytes | None:
        """The last one of that name."""
        return dict(self.headers).get(name)

    def json(self) -> Any:
        """Parses the value. Raises `Rejected` if it is not JSON."""
        try:
            # Not orjson, which rounds an integer that is over 64 bits.
            return json.loads(self.value)
        except (ValueError, RecursionError) as error:
            raise Rejected(f"the value is not JSON: {error}") from None


@dataclass(slots=True, init=False)
class Message:
    """Any record, to produce to a topic or to ingest. With no value, it is a deletion.

    Produced with no key, it is keyed by the subject of the record that was consumed.
    """

    value: bytes | None
    key: bytes | None
    headers: list[tuple[str, bytes]]

    def __init__(
        self, value: Payload | None = None, *, key: bytes | str | None = None, headers: Headers = ()
    ) -> None:
        if isinstance(value, Mapping):
            value = json.dumps(
                dict(value), ensure_ascii=False, allow_nan=False, separators=(",", ":")
            )
        self.value = None if value is None else _bytes("a value that is not a mapping", value)
        self.key = None if key is None else _bytes("a key", key)
        pairs = headers.items() if isinstance(headers, Mapping) else headers
        self.headers = [
            (_bytes("a header's name", name).decode(), _bytes(f"the header {name!r}", content))
            for name, content in pairs
        ]


@dataclass(frozen=True, slots=True)
class Result:
    """Made by `produce`, `done` or `ignore`."""

    outcome: Literal["produce", "done", "ignore"]
    deltas: "tuple[deltas.Record, ...]" = ()
    messages: tuple[Message, ...] = ()


def produce(*items: deltas.Record | Message) -> Result:
    """Sends the items to the store together. A `Message` needs a store that is a topic."""
    for item in items:
        if not isinstance(item, deltas.Record | Message):
            raise TypeError(
                f"produce takes deltas and Messages, not a {type(item).__name__}; "
                "for several, write produce(*items)"
            )
    return Result(
        "produce",
        tuple(item for item in items if isinstance(item, deltas.Record)),
        tuple(item for item in items if isinstance(item, Message)),
    )


def done() -> Result:
    """The record was handled, and there is nothing to produce."""
    return Result("done")


def ignore() -> Result:
    """The record is of no concern to this consumer."""
    return Result("ignore")


Handler: TypeAlias = Callable[[Record], Result | Awaitable[Result]]


class Consumer:
    """Handlers, plain or `async`, to give to `serve` or `Server`.

    `on_delete` gets the records that have no value, and by default ignores them. A record can be
    handled more than once, so give it the same result each time. An exception holds the record's
    partition until a retry succeeds; `Rejected` also blames the record.
    """

    def __init__(self, handle: Handler, *, on_delete: Handler | None = None) -> None:
        self._handle = handle
        self._on_delete = (lambda _: ignore()) if on_delete is None else on_delete
        for handler in (self._handle, self._on_delete):
            if not callable(handler):
                raise TypeError(f"a handler is a function of one record, and {handler!r} is not")

    def __call__(self, record: Record) -> Result | Awaitable[Result]:
        return self._handle(record) if record.value else self._on_delete(record)


def checked(result: object) -> Result:
    """A forgotten `return` must not pass a record."""
    if not isinstance(result, Result):
        given = "None" if result is None else f"a {type(result).__name__}"
        raise TypeError(f"a handler must return produce(...), done() or ignore(), not {given}")
    return result


def _bytes(what: str, value: object) -> bytes:
    if isinstance(value, str):
        return value.encode()
    if not isinstance(value, bytes | bytearray | memoryview):
        raise TypeError(f"{what} must be bytes or str, not {type(value).__name__}")
    return bytes(value)
