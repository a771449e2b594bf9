"""What the writer has sent, and so what a store owes for the progress that it claims."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass

from integration.support.deltas import Delta
from integration.support.model import Graph, model

# For each partition, the offset before which everything is said to be in the store.
type Progress = Mapping[int, int]
# Each element's version in a store, by its record key.
type Versions = Mapping[str, int]


@dataclass
class Entry:
    key: str
    # None for a record with no value.
    version: int | None
    partition: int
    # How many were sent before it. It is the clock by which faults are placed among the records.
    serial: int
    # None until the broker has answered.
    offset: int | None = None


class Ledger:
    """It leaves aborted records out. Any thread may use it."""

    def __init__(self) -> None:
        self.sent = 0
        self._lock = threading.Lock()
        self._newest: dict[str, Delta] = {}
        # Compaction may remove any other record at any time, so a store owes only these.
        self._last: dict[tuple[int, str], Entry] = {}

    def note(self, record_key: str, delta: Delta | None, partition: int) -> Entry:
        """Call it before sending the record, and set the entry's offset once that is known."""
        with self._lock:
            entry = Entry(record_key, delta["version"] if delta else None, partition, self.sent)
            self.sent += 1
            self._last[partition, record_key] = entry
            if delta and delta["version"] > self._version(record_key):
                self._newest[record_key] = delta
            return entry

    def newest(self, record_key: str) -> Delta | None:
        return self._newest.get(record_key)

    def expected(self) -> Graph:
        with self._lock:
            return model(self._newest.values())

    def covered(self, progress: Progress) -> list[Entry]:
        """The records before `progress` that are sure to be in the log still."""
        with self._lock:
            entries = list(self._last.values())
        return [
            e for e in entries if e.offset is not None and e.offset < progress.get(e.partition, 0)
        ]

    def missing(self, progress: Progress, held: Versions) -> list[Entry]:
        return [
            entry
            for entry in self.covered(progress)
            if entry.version is not None and held.get(entry.key, -1) < entry.version
        ]

    def never_committed(self, held: Versions) -> list[tuple[str, int]]:
        return [(name, version) for name, version in held.items() if version > self._version(name)]

    def _version(self, record_key: str) -> int:
        newest = self.newest(record_key)
        return newest["version"] if newest else -1
