"""What a store implements, and how it describes itself to the sidecar."""

from abc import abstractmethod
from collections.abc import Awaitable, Iterable
from dataclasses import dataclass
from typing import Protocol, TypedDict

from graphsink._batch import Batch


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

    # Shown in the sidecar's status. By default, the name of the store's class.
    name: str
    # Whether other sidecars write to the same database. It needs `checkpoints()`.
    shared: bool
    # How many calls of `apply` may run at once. By default 1.
    max_concurrent_calls: int
    # The most rows in a batch. By default there is no limit.
    batch_rows: int
    # The most bytes in a batch, up to 16 MiB. By default 1 MiB.
    batch_bytes: int
