"""The command line of `./dev bench`."""

import argparse
import contextlib
import os
import signal
import sys
from collections.abc import Sequence

from confluent_kafka import KafkaException

from benchmarks.contention import measure_contention
from benchmarks.latency import RATE, measure_latency
from benchmarks.measure import measure
from benchmarks.programs import BenchmarkError, build_sdk, build_store
from benchmarks.push import SUB_GRAPHS, measure_push
from benchmarks.report import (
    print_contention_report,
    print_latency_report,
    print_push_report,
    print_report,
)
from benchmarks.rows import DATABASES, GROUPS, ROWS, ContentionRow, LatencyRow, PushRow, Row, select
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
from harness.maven import MavenError
from harness.server import ServerError


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError("must be a whole number above 0")
    return int(text)


def _parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Times graphsink and its baselines on the same topic.",
        epilog="A failed run or a different graph exits with 1. A missed target is only reported.",
    )
    add = parser.add_argument
    add("--workload", action="append", choices=USUAL_DELTAS, help="may repeat (default: carts)")
    add("--compression", action="append", choices=COMPRESSIONS, help="may repeat (default: both)")
    add(
        "--deltas",
        type=_positive,
        metavar="N",
        help="default: 4 million (wide: 100,000; events: 1 million), and a tenth into a database",
    )
    add("--runs", type=_positive, metavar="N", default=3, help="of each side (default: 3)")
    add("--rows", action="extend", nargs="+", choices=[*GROUPS, *ROWS], help="default: all")
    add("--latency-seconds", type=_positive, metavar="N", default=10, help="a run (default: 10)")
    add("--baselines-only", action="store_true", help="leave graphsink out")
    add("--brokers", help="use this Kafka, and keep its bench-* topics for the next run")
    return parser.parse_args()


def _benchmark(options: argparse.Namespace, brokers: str) -> None:
    selected = select(options.rows or GROUPS)
    rows = [row for row in selected if isinstance(row, Row | LatencyRow)]
    for sdk in dict.fromkeys(row.sdk for row in rows if row.sdk):
        build_sdk(sdk)
    print(f"{len(os.sched_getaffinity(0))} cores, Kafka at {brokers}, median of {options.runs}")
    throughput = [row for row in rows if isinstance(row, Row)]
    if in_memory := [row for row in throughput if row.database is None and not row.events]:
        _throughput(options, brokers, in_memory)
    for row in throughput:
        for compression in (options.compression or COMPRESSIONS) if row.events else []:
            workload = events(str(row.events), options.deltas or USUAL_EVENTS, compression)
            _compare(options, brokers, [row], workload)
    if latency := [row for row in rows if isinstance(row, LatencyRow)]:
        _latency(options, brokers, latency)
    for name in DATABASES:
        its_rows = [row for row in throughput if row.database == name]
        contention = ContentionRow(name) in selected and not options.baselines_only
        if its_rows or contention:
            _database(options, brokers, name, its_rows, contention)
    for push in selected:
        if isinstance(push, PushRow) and not options.baselines_only:
            _push(push, options.runs)


def _push(row: PushRow, runs: int) -> None:
    build_store("neo4j")
    print(f"\n32 clients, {SUB_GRAPHS:,} sub-graphs of 11 deltas after as many again", flush=True)
    with DATABASES["neo4j"]() as database:
        print_push_report(measure_push(database, runs), row)


def _database(
    options: argparse.Namespace, brokers: str, name: str, rows: list[Row], contention: bool
) -> None:
    build_store(name)
    with DATABASES[name]() as database:
        for shrink in dict.fromkeys(row.shrink for row in rows):
            _throughput(options, brokers, [row for row in rows if row.shrink == shrink], database)
        if contention:
            print(f"\n{database.name} store on hubs, and with opposed writers", flush=True)
            with Kafka() as kafka:  # Its many small topics stay out of a broker that is kept.
                print_contention_report(measure_contention(database, kafka, options.runs))


def _sides(rows: Sequence[Row | LatencyRow], compared: Sequence[Row | LatencyRow]) -> list[Side]:
    return list(dict.fromkeys([row.baseline for row in rows] + [row.ours for row in compared]))


def _latency(options: argparse.Namespace, brokers: str, rows: list[LatencyRow]) -> None:
    compared = [] if options.baselines_only else rows
    seconds = options.latency_seconds
    title = f"latency at {RATE:,} deltas/s, for {seconds} s after a warm-up as long"
    print(f"\n{title}", flush=True)
    results = measure_latency(_sides(rows, compared), brokers, seconds, options.runs)
    print_latency_report(results, compared)


def _throughput(
    options: argparse.Namespace,
    brokers: str,
    rows: list[Row],
    database: DatabaseServer | None = None,
) -> None:
    """The rows share their database and their topic's size."""
    for name in options.workload or ["carts"]:
        usual = USUAL_DELTAS[name] // (DATABASE_SHRINK if database else 1)
        deltas = max(1, (options.deltas or usual) // rows[0].shrink)
        for compression in options.compression or COMPRESSIONS:
            _compare(options, brokers, rows, Workload(name, deltas, compression), database)


def _compare(
    options: argparse.Namespace,
    brokers: str,
    rows: list[Row],
    workload: Workload,
    database: DatabaseServer | None = None,
) -> None:
    compared = [] if options.baselines_only else rows
    title = f"{workload.name}, {workload.deltas:,} deltas, compression {workload.compression}"
    print(f"\n{title} (topic {workload.topic})", flush=True)
    load(workload, brokers)
    results = measure(_sides(rows, compared), workload, brokers, options.runs, database)
    print_report(workload, results, compared)


def main() -> None:
    options = _parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that children are ended too.
    try:
        with contextlib.ExitStack() as stack:
            _benchmark(options, options.brokers or stack.enter_context(Kafka()).brokers)
    except (BenchmarkError, ServerError, KafkaException, MavenError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
