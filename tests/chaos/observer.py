"""Checks, while the faults strike, that no progress is ever ahead of the data."""

import itertools
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from chaos.fate import Fate
from chaos.ledger import Ledger, Progress, Versions
from chaos.readings import NO_ANSWER

CHECKPOINT, OFFSET, POSITION = "checkpoint", "group offset", "status position"


@dataclass
class Observer:
    name: str
    ledger: Ledger
    fate: Fate
    # How to read each kind of progress.
    claims: Mapping[str, Callable[[], Progress]]
    versions: Callable[[], Versions]
    # The checks that compared some progress with the data, by kind.
    counts: Counter[str] = field(default_factory=Counter)
    last_errors: dict[str, str] = field(default_factory=dict)

    def run(self, halt: threading.Event, pause: Callable[[], None]) -> None:
        for kind in itertools.takewhile(lambda _: not halt.is_set(), itertools.cycle(self.claims)):
            pause()
            try:
                self.counts[kind] += self.check(kind)
            except NO_ANSWER as error:
                self.last_errors[kind] = repr(error)

    def await_checks(self, halt: threading.Event, seconds: float = 300) -> None:
        """Returns when run() has made one more check of each kind."""
        before, deadline = self.counts.copy(), time.monotonic() + seconds
        while unchecked := [kind for kind in self.claims if self.counts[kind] == before[kind]]:
            problem = f"{self.name}: could not check {unchecked}: {self.last_errors}"
            assert time.monotonic() < deadline, problem
            if halt.wait(0.1):
                return

    def check(self, kind: str) -> bool:
        """Returns whether it could tell."""
        era = self.fate.era
        # Data only grows within an era, so what is read second must cover what is read first.
        progress = self.claims[kind]()
        covered = self.ledger.covered(progress)
        if era.losing or not covered:
            return False
        claim = f"{self.name}: a {kind} is ahead of the data: {dict(progress)}"
        latest = max(covered, key=lambda entry: entry.serial)

        if era.stopped_at is not None and kind != CHECKPOINT:
            if self.fate.era is not era:
                return False
            assert latest.serial < era.stopped_at, f"{claim}, but the store was down for {latest}"
            return True

        # A checkpoint is lost with its data. Other progress stays until the sidecar notices, so it
        # counts again once it has passed a record that was sent after the loss.
        if kind != CHECKPOINT:
            renewed = {entry.partition for entry in covered if entry.serial >= era.lost_at}
            progress = {partition: progress[partition] for partition in renewed}
        if not progress:
            return False
        held = self.versions()
        if self.fate.era is not era:
            return False
        missing = self.ledger.missing(progress, held)
        assert not missing, f"{claim}, but {len(missing)} records are missing, such as {missing[0]}"
        invented = self.ledger.never_committed(held)
        assert not invented, f"{self.name}: {invented[0]} is stored, but was never committed"
        return True
