"""The kinds of fault, and the seeded order in which they strike."""

import contextlib
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol

from chaos.fate import Fate
from chaos.writer import Writer

# Outlasts a group's session, a call to the store, and the store's Status.
_LONG_SECONDS = 6.0


class Stoppable(Protocol):
    def start(self) -> None: ...
    def stop(self) -> None: ...
    def kill(self) -> None: ...
    def freeze(self) -> None: ...
    def thaw(self) -> None: ...


class Restorable(Protocol):
    def back_up(self) -> None: ...
    def restore(self) -> None: ...


@dataclass(frozen=True)
class Fault:
    # Such as "sidecar" and "killed".
    victim: str
    kind: str
    # Does the harm for about that many seconds, and returns when the victim runs again.
    strike: Callable[[float], None]


def outages(
    victim: str, thing: Stoppable, holds: Fate | None = None, loses: Fate | None = None
) -> list[Fault]:
    """`holds` is a store that takes nothing while it is away, and `loses` one that dies with it."""

    def outage(
        begin: Callable[[], None], end: Callable[[], None], loses: Fate | None
    ) -> Callable[[float], None]:
        def strike(seconds: float) -> None:
            with loses.losing() if loses else contextlib.nullcontext():
                begin()
            time.sleep(0.1)  # A signal takes a moment to reach every thread.
            with holds.stopped() if holds else contextlib.nullcontext():
                time.sleep(seconds)
            end()

        return strike

    return [
        Fault(victim, "killed", outage(thing.kill, thing.start, loses)),
        Fault(victim, "stopped", outage(thing.stop, thing.start, loses)),
        Fault(victim, "frozen", outage(thing.freeze, thing.thaw, None)),
    ]


def wipe(victim: str, empty: Callable[[], None], fate: Fate) -> Fault:
    def strike(_: float) -> None:
        with fate.losing():
            empty()

    return Fault(victim, "wiped", strike)


def restore(victim: str, thing: Restorable, fate: Fate) -> Fault:
    def strike(seconds: float) -> None:
        thing.back_up()
        time.sleep(3 + seconds)  # So that the copy falls behind.
        with fate.losing():
            thing.restore()

    return Fault(victim, "restored", strike)


class Striker:
    """Counts the faults, and writes when each began and ended to `journal`."""

    def __init__(self, seed: int, writer: Writer, journal: Path, halt: threading.Event) -> None:
        self.counts: Counter[tuple[str, str]] = Counter()
        self._seed = seed
        self._writer = writer
        self._journal = journal
        self._halt = halt
        self._lock = threading.Lock()

    def run(self, name: str, faults: Sequence[Fault], seconds: float) -> None:
        """Strikes with each in turn, with pauses that add up to about `seconds`."""
        rng = random.Random(f"{self._seed} {name}")
        for fault in rng.sample(faults, len(faults)):
            if self._halt.wait(rng.uniform(0, 2 * seconds / len(faults))):
                return
            # Most are aimed at a batch that is on its way, which takes a few milliseconds.
            self._writer.await_burst(rng.choice([0, 30, 30, 30]))
            time.sleep(rng.uniform(0, 0.02))
            long = rng.random() < (0.3 if fault.kind == "frozen" else 0.05)
            self._note(f"{name}: {fault.victim} {fault.kind}")
            fault.strike(_LONG_SECONDS if long else rng.uniform(0, 1))
            self._note(f"{name}: over")
            with self._lock:
                self.counts[fault.victim, fault.kind] += 1

    def _note(self, text: str) -> None:
        with self._journal.open("a") as journal:
            print(datetime.now().isoformat(timespec="milliseconds"), text, file=journal)
