"""Runs several sides on one topic, and checks that they did the same work."""

import mmap
import statistics
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from benchmarks import databases, programs
from benchmarks.programs import BenchmarkError
from benchmarks.sides import READ_LOOP, Setup, Side
from benchmarks.timing import Timing, time_run
from benchmarks.workloads import Workload
from harness.database import DatabaseServer


@dataclass
class Result:
    """One side's runs. Each figure is their median."""

    timings: list[Timing] = field(default_factory=list)
    # The digest of the graph that it ended with, if it keeps one.
    graph: str | None = None

    @property
    def seconds(self) -> float:
        return statistics.median(timing.seconds for timing in self.timings)

    @property
    def reader_mb(self) -> float:
        return statistics.median(timing.reader_mb for timing in self.timings)

    @property
    def store_mb(self) -> float:
        return statistics.median(timing.store_mb for timing in self.timings)


def measure(
    sides: Sequence[Side],
    workload: Workload,
    brokers: str,
    runs: int,
    database: DatabaseServer | None = None,
) -> dict[Side, Result]:
    """The sides take turns, so that a change in the machine's speed falls on all of them."""
    _run(READ_LOOP, workload, brokers, export=False)  # Warms the broker and the page cache.
    if database is not None:
        # Neo4j is twice as quick once its JVM has compiled what a side's statements run.
        for side in sides:
            _run(side, workload, brokers, export=False, database=database)
    results = {side: Result() for side in sides}
    for run in range(1, runs + 1):
        for side, result in results.items():
            # Exporting is slow, so only the last round does.
            export = side.keeps_graph and run == runs and len(sides) > 1
            timing, result.graph = _run(side, workload, brokers, export, database)
            result.timings.append(timing)
            print(f"  run {run} of {runs}: {side.name}, {timing.seconds:.2f} s", flush=True)
    check_same_graph({side.name: result.graph for side, result in results.items() if result.graph})
    return results


def measure_once(
    sides: Sequence[Side], workload: Workload, brokers: str, database: DatabaseServer | None
) -> dict[Side, Result]:
    """For a long run on a warm database. It checks only that every record was handled."""
    _run(READ_LOOP, workload, brokers, export=False)
    return {
        side: Result([_run(side, workload, brokers, export=False, database=database)[0]])
        for side in sides
    }


def check_same_graph(graphs: dict[str, str]) -> None:
    if len(set(graphs.values())) > 1:
        lines = "".join(f"\n  {name}: {graph}" for name, graph in graphs.items())
        raise BenchmarkError(f"The sides ended with different graphs:{lines}")


def _run(
    side: Side,
    workload: Workload,
    brokers: str,
    export: bool,
    database: DatabaseServer | None = None,
) -> tuple[Timing, str | None]:
    with tempfile.TemporaryDirectory(prefix="graphsink-bench-") as name:
        folder = Path(name)
        file = folder / "graph.jsonl" if export else None
        if database is not None:
            databases.empty(database, folder)
        setup = Setup(
            brokers, workload.topic, folder, None if database else file, database=database
        )
        if database is None and side.keeps_graph:
            _touch_memory(workload)
        timing = time_run(side.commands(setup), folder)
        expected = workload.records if side is READ_LOOP else workload.deltas
        if timing.records != expected:
            raise BenchmarkError(f"{side.name} handled {timing.records:,} records of {expected:,}")
        if database is not None and file is not None:
            databases.export(database, file)
        return timing, programs.run(programs.GRAPH_DIGEST, str(file)) if file else None


def _touch_memory(workload: Workload) -> None:
    """A virtual machine's host may take free memory back, and a side that has to wait for it runs
    at half its speed. That would fall on the sides that need most, or that follow a small one."""
    size = min(max(4 << 30, 200 * workload.deltas), psutil.virtual_memory().available // 2)
    with mmap.mmap(-1, size, mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        for page in range(0, size, mmap.PAGESIZE):
            memory[page] = 1
