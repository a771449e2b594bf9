"""Stores on the Python SDK, served at $GRAPHSINK_STORE, and a consumer, at $GRAPHSINK_CONSUMER.

Usage: bench_store.py typed|latency|rows|columns|consumer
"""

import sys
from collections import Counter
from collections.abc import Callable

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


class Weighing:
    """Reports the sum of every version and of the length of every text, and keeps nothing."""

    def __init__(self, weigh: Callable[[graphsink.Batch], int]) -> None:
        self.weigh = weigh
        self.weight = 0

    def apply(self, batch: graphsink.Batch) -> None:
        self.weight += self.weigh(batch)

    def status(self) -> graphsink.Status:
        return graphsink.Status(detail=str(self.weight))


def weigh_rows(batch: graphsink.Batch) -> int:
    weight = 0
    for row in batch:
        weight += len(row.id) + row.version + len(row.properties_json)
        if isinstance(row, graphsink.Edge):
            weight += len(row.from_id) + len(row.to_id)
    return weight


def weigh_columns(batch: graphsink.Batch) -> int:
    weight = 0
    for nodes in batch.node_groups:
        weight += sum(nodes.versions) + lengths(nodes.ids, nodes.properties_json)
    for edges in batch.edge_groups:
        weight += sum(edges.versions)
        weight += lengths(edges.ids, edges.properties_json, edges.from_ids, edges.to_ids)
    return weight


def lengths(*columns: list[str]) -> int:
    return sum(sum(map(len, column)) for column in columns)


def note(record: graphsink.Record) -> graphsink.Result:
    size = {"bytes": len(record.value)}
    return graphsink.produce(graphsink.deltas.node(record.subject, record.offset, ["Note"], size))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["typed"]:
            graphsink.serve(Typed())
        case ["latency"]:
            graphsink.serve(Timed())
        case ["rows"]:
            graphsink.serve(Weighing(weigh_rows))
        case ["columns"]:
            graphsink.serve(Weighing(weigh_columns))
        case ["consumer"]:
            graphsink.serve(graphsink.Consumer(note))
        case _:
            sys.exit(__doc__)
