"""Stores on the Python SDK, served at $GRAPHSINK_STORE.

Usage: bench_store.py typed|latency
"""

import sys
from collections import Counter

import graphsink
from latencies import Latencies


class Typed:
    """Reads every property of every row as a typed value, and keeps nothing."""

    def __init__(self) -> None:
        self.kinds: Counter[type] = Counter()

    def apply(self, batch: graphsink.Batch) -> None:
        self.kinds.update(type(value) for row in batch for value in row.properties.values())


class Timed(graphsink.Graph):
    def __init__(self) -> None:
        super().__init__()
        self.latencies = Latencies()

    def apply(self, batch: graphsink.Batch) -> list[int]:
        stale = super().apply(batch)
        # A batch mixes partitions, so `last` may come before rows that arrived with it.
        for row in sorted(batch, key=lambda row: row.id == "last"):
            self.latencies.applied(row.id, row.version)
        return stale


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["typed"]:
            graphsink.serve(Typed())
        case ["latency"]:
            graphsink.serve(Timed())
        case _:
            sys.exit(__doc__)
