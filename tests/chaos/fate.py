"""What the faults have done to one store's data, which tells the observer what to expect of it."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from chaos.ledger import Ledger


@dataclass(frozen=True)
class Era:
    """Times are counts of the records sent by then."""

    # When the store last lost data.
    lost_at: int = 0
    # Whether it is losing data now.
    losing: bool = False
    # Since when it can take nothing, if that is so.
    stopped_at: int | None = None


class Fate:
    """One thread changes it. A check counts only if `era` is the same object before and after."""

    def __init__(self, ledger: Ledger) -> None:
        self.era = Era()
        self._ledger = ledger

    @contextlib.contextmanager
    def losing(self) -> Iterator[None]:
        self.era = Era(losing=True)
        yield
        self.era = Era(lost_at=self._ledger.sent)

    @contextlib.contextmanager
    def stopped(self) -> Iterator[None]:
        self.era = replace(self.era, stopped_at=self._ledger.sent)
        yield
        self.era = replace(self.era, stopped_at=None)
