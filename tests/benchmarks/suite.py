"""Runs the chosen rows on each workload, at the usual size and then at ten times it."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from benchmarks.contention import measure_contention
from benchmarks.interfaces import measure_interfaces
from benchmarks.latency import RATE, measure_latency
from benchmarks.measure import Result, measure, measure_once
from benchmarks.options import Options
from benchmarks.programs import build_sdk, build_store
from benchmarks.push import BASELINE, OURS, SUB_GRAPHS, measure_push
from benchmarks.report import Report
from benchmarks.rows import (
    DATABASES,
    ROWS,
    TENFOLD,
    ContentionRow,
    InterfacesRow,
    LatencyRow,
    PushRow,
    Row,
    select,
)
from benchmarks.sides import Side
from benchmarks.workloads import (
    COMPRESSIONS,
    DATABASE_SHRINK,
    USUAL_DELTAS,
    USUAL_EVENTS,
    Workload,
    events,
    load,
)
from harness.database import DatabaseServer
from harness.kafka import Kafka
from harness.topics import Topics


class Suite:
    def __init__(self, options: Options, brokers: str) -> None:
        self._options = options
        self._brokers = brokers
        self._rows = select(options.rows or ROWS)
        self._report = Report()

    def run(self) -> None:
        rows, latency = self._chosen(Row), self._chosen(LatencyRow)
        for sdk in sorted({row.sdk for row in rows if row.sdk} | {row.sdk for row in latency}):
            build_sdk(sdk)
        cores = len(os.sched_getaffinity(0))
        print(f"{cores} cores, Kafka at {self._brokers}, median of {self._options.runs}")
        self._throughput([row for row in rows if row.database is None])
        if latency:
            self._latency(latency)
        for name in DATABASES:
            self._database(name, [row for row in rows if row.database == name])
        for push in self._chosen(PushRow):
            self._push(push)
        if self._chosen(InterfacesRow):
            self._report.begin("what has no baseline")
            self._report.interfaces(measure_interfaces(self._brokers, self._options.runs))
        self._report.end()

    def _chosen[T](self, kind: type[T]) -> list[T]:
        return [row for row in self._rows if isinstance(row, kind)]

    def _sides(self, rows: Sequence[Row | LatencyRow]) -> list[Side]:
        baselines = [row.baseline for row in rows if self._options.baselines]
        return list(dict.fromkeys(baselines + [row.ours for row in rows]))

    def _throughput(self, rows: list[Row], database: DatabaseServer | None = None) -> None:
        readers: dict[Workload, list[Row]] = {}
        for row in rows:
            for workload in self._workloads(row):
                readers.setdefault(workload, []).append(row)
        results = {}
        for workload, its_rows in readers.items():
            with self._topic(workload):
                sides, runs = self._sides(its_rows), self._options.runs
                results[workload] = measure(sides, workload, self._brokers, runs, database)
            self._report.throughput(workload, results[workload], its_rows)
        # Last, so that a database is not measured on what a much larger graph left behind.
        for workload, its_rows in readers.items():
            growing = [row for row in its_rows if row.carts_targets and row.shrink == 1]
            if growing and self._options.tenfold:
                sides = list(dict.fromkeys(row.ours for row in growing))
                self._tenfold(sides, workload, results[workload], database)

    def _tenfold(
        self,
        sides: list[Side],
        usual: Workload,
        results: Mapping[Side, Result],
        database: DatabaseServer | None,
    ) -> None:
        """Only our sides: at this size the Java baseline would need 35 GB."""
        workload = replace(usual, deltas=usual.deltas * TENFOLD)
        with self._topic(workload):
            larger = measure_once(sides, workload, self._brokers, database)
        self._report.tenfold(workload, larger, results)

    def _workloads(self, row: Row) -> Iterator[Workload]:
        options = self._options
        for name in [row.events] if row.events else options.workload or USUAL_DELTAS:
            for compression in options.compression or COMPRESSIONS:
                if row.events:
                    yield events(name, options.deltas or USUAL_EVENTS, compression)
                elif name == "carts" or compression == "none" or options.compression:
                    usual = USUAL_DELTAS[name] // (DATABASE_SHRINK if row.database else 1)
                    deltas = max(1, (options.deltas or usual) // row.shrink)
                    yield Workload(name, deltas, compression)

    @contextlib.contextmanager
    def _topic(self, workload: Workload) -> Iterator[None]:
        self._report.begin(str(workload))
        load(workload, self._brokers)
        yield
        if not self._options.brokers:
            Topics(self._brokers).delete(workload.topic)

    def _latency(self, rows: list[LatencyRow]) -> None:
        seconds, runs = self._options.latency_seconds, self._options.runs
        self._report.begin(f"latency at {RATE:,} deltas/s, for {seconds} s after a warm-up as long")
        self._report.latency(measure_latency(self._sides(rows), self._brokers, seconds, runs), rows)

    def _database(self, name: str, rows: list[Row]) -> None:
        contention = ContentionRow(name) in self._rows
        if not rows and not contention:
            return
        build_store(name)
        with DATABASES[name]() as database:
            if contention:
                self._report.begin(f"{database.name} store on hubs, and with opposed writers")
                with Kafka() as kafka:  # Its many small topics stay out of a broker that is kept.
                    self._report.contention(measure_contention(database, kafka, self._options.runs))
            self._throughput(rows, database)

    def _push(self, row: PushRow) -> None:
        build_store("neo4j")
        sides = [BASELINE, OURS] if self._options.baselines else [OURS]
        with DATABASES["neo4j"]() as database:
            self._report.begin(f"32 clients push {SUB_GRAPHS:,} sub-graphs, after as many again")
            usual = measure_push(sides, SUB_GRAPHS, database, self._options.runs)
            self._report.push(usual, row)
            if self._options.tenfold:
                self._report.begin(f"the same with {SUB_GRAPHS * TENFOLD:,} sub-graphs")
                larger = measure_push([OURS], SUB_GRAPHS * TENFOLD, database, runs=1)
                self._report.push_tenfold(larger[OURS], usual[OURS])
