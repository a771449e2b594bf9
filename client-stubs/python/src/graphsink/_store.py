"""What a store implements, and how it describes itself to the sidecar."""

import inspect
from abc import abstractmethod
from collections.abc import Awaitable, Iterable
from dataclasses import dataclass
from typing import Protocol, TypedDict

from graphsink._batch import Batch
from graphsink._secrets import FilePath


class Store(Protocol):
    """Anything with `apply`; inheriting from this class is optional.

    A store may also have these. Like `apply`, each may be `async`, and unlike it they are called
    while a batch is being applied:

    - `checkpoints() -> Iterable[Checkpoint]`, if it saves them with its data (see `Batch.check`).
      Otherwise the SDK keeps them in memory, and a restart reads everything again.
    - `status() -> Status`. If it raises, the store is not serving.
    - The three methods of `Reader`.
    """

    @abstractmethod
    def apply(self, batch: Batch, /) -> Iterable[int] | Awaitable[Iterable[int] | None] | None:
        """Keeps each row that is newer than its element, and may return the others' indexes.

        Any row can arrive twice. Raise `Rejected` or `Conflict` to say why a batch failed; after
        any other exception the sidecar finds the record, holds its partition and tries again.
        """


def stale_rows(returned: object) -> Iterable[int]:
    """Checks what `apply` returned, once that has been awaited."""
    # An asyncio.Future is iterable.
    if inspect.isawaitable(returned):
        raise TypeError("apply must await its work, not return it; add the missing `await`")
    if returned is None:
        return ()
    if not isinstance(returned, Iterable):
        raise TypeError(f"apply must return None or the stale rows' indexes, not {returned!r}")
    return returned


@dataclass(frozen=True, slots=True)
class Status:
    """A store's report. While it is not serving, the sidecar waits and blames no record."""

    serving: bool = True
    # For people. It is logged, so keep secrets out.
    detail: str = ""
    # Placeholders and deleted elements included. Leave them out if counting is slow.
    node_count: int | None = None
    edge_count: int | None = None


class Options(TypedDict, total=False):
    """The keyword arguments of `serve` and `Server`."""

    # How many batches may be in the store or the consumer at once. By default 1.
    max_concurrent_calls: int
    # Who may use a Unix socket. By default $GRAPHSINK_SOCKET_MODE, or else 0o600.
    socket_mode: int

    # These four are for TCP, and may rotate. By default $GRAPHSINK_SERVE_CERT and _KEY.
    cert_file: FilePath
    key_file: FilePath
    # Callers need a certificate from this CA. By default $GRAPHSINK_SERVE_CLIENT_CA.
    client_ca_file: FilePath
    # Callers need this token. By default $GRAPHSINK_STORE_TOKEN_FILE.
    token_file: FilePath

    # The rest are for stores only.
    # Shown in the sidecar's status. By default, the name of the store's class.
    name: str
    # Whether other sidecars write to the same database. It needs `checkpoints()`.
    shared: bool
    # The most rows in a batch. By default there is no limit.
    batch_rows: int
    # The most bytes in a batch, up to 16 MiB. By default 1 MiB, and 8 MiB for a plain `Graph`.
    batch_bytes: int
