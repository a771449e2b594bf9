"""Times a ready store on the loads that make graph sinks slow down: hubs and opposed writers.

The sidecars are running and warm. A load is published in a Kafka transaction, so that it appears
all at once, and the clock runs from the commit until all of it is applied.
"""

import io
import json
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass, field

from benchmarks.programs import BenchmarkError
from harness.database import DatabaseServer
from harness.kafka import Kafka
from integration.support import contention
from integration.support.contention import PARTITIONS, Load
from integration.support.deltas import key
from integration.support.ready_stores import sink, wait_for_even_split
from integration.support.rig import Rig
from integration.support.sidecar import Sidecar
from integration.support.topic import Topic

_SPOKES = 200_000
_PARALLEL_EDGES = 20_000
_WARM_UP_LOADS = 10
_POLL_SECONDS = 0.005
_TIMEOUT_SECONDS = 300


@dataclass
class Comparison:
    """How much longer something takes than its reference. Each figure is the runs' median."""

    name: str
    reference_name: str
    # The most that the ratio may be, if there is a target.
    limit: float | None
    runs: list[tuple[float, float]] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return statistics.median(seconds for seconds, _ in self.runs)

    @property
    def reference_seconds(self) -> float:
        return statistics.median(reference for _, reference in self.runs)


def measure_contention(database: DatabaseServer, kafka: Kafka, runs: int) -> list[Comparison]:
    hub = Comparison(f"last tenth of {_SPOKES:,} edges at a hub", "first tenth", 2)
    pair = Comparison(f"last tenth of {_PARALLEL_EDGES:,} between two nodes", "first tenth", 2)
    opposed = Comparison(f"{PARTITIONS} writers in opposite orders", "one writer", None)
    for run in range(1, runs + 1):
        with _writers(database, kafka, 1) as apply:
            hub.runs.append(_last_and_first_tenth(apply, contention.spokes, _SPOKES))
            pair.runs.append(
                _last_and_first_tenth(apply, contention.parallel_edges, _PARALLEL_EDGES)
            )
        with _writers(database, kafka, PARTITIONS, "--batch-rows", "200") as apply:
            together = apply(contention.opposed_edges())
        with _writers(database, kafka, 1, "--batch-rows", "200", "--no-parallel") as apply:
            opposed.runs.append((together, apply(contention.opposed_edges())))
        print(f"  run {run} of {runs}", flush=True)
    return [hub, pair, opposed]


def _last_and_first_tenth(
    apply: Callable[[Load], float], load: Callable[[range], Load], edges: int
) -> tuple[float, float]:
    tenth = edges // 10
    seconds = [apply(load(range(start, start + tenth))) for start in range(0, edges, tenth)]
    return seconds[-1], seconds[0]


@contextmanager
def _writers(
    database: DatabaseServer, kafka: Kafka, count: int, *flags: str
) -> Iterator[Callable[[Load], float]]:
    """Starts sidecars on an emptied database, and gives a function that times a load."""
    database.reset()
    topic = Topic(kafka)
    topic.create(PARTITIONS)
    # A rig prints its processes' logs as it ends them. A failure here quotes its own.
    with redirect_stdout(io.StringIO()), ExitStack() as cleanup:
        rig = Rig(cleanup)
        sidecars = [sink(rig, database, topic, *flags) for _ in range(count)]
        wait_for_even_split(sidecars, PARTITIONS)
        producer = topic.producer({"transactional.id": topic.name})
        producer.init_transactions(_TIMEOUT_SECONDS)

        def apply(load: Load) -> float:
            goal = _applied(sidecars) + sum(map(len, load))
            producer.begin_transaction()
            for partition, deltas in enumerate(load):
                for delta in deltas:
                    producer.produce(topic.name, json.dumps(delta), key(delta), partition)
            producer.flush(_TIMEOUT_SECONDS)
            start = time.monotonic()
            producer.commit_transaction(_TIMEOUT_SECONDS)
            while _applied(sidecars) < goal:
                if time.monotonic() - start > _TIMEOUT_SECONDS:
                    raise BenchmarkError(f"A load was never applied; {sidecars[0].describe()}")
                time.sleep(_POLL_SECONDS)
            return time.monotonic() - start

        for number in range(_WARM_UP_LOADS):
            apply(contention.opposed_edges(f"warm{number}-"))
        yield apply


def _applied(sidecars: Sequence[Sidecar]) -> int:
    return sum(sidecar.wait_for(bool).counts.applied for sidecar in sidecars)
