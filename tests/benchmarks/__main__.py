"""The command line of `./dev bench`."""

import argparse
import contextlib
import os
import signal
import sys

from confluent_kafka import KafkaException

from benchmarks.measure import measure
from benchmarks.programs import BenchmarkError
from benchmarks.report import print_report
from benchmarks.rows import ROWS
from benchmarks.workloads import COMPRESSIONS, USUAL_DELTAS, Workload, load
from harness.kafka import BrokerError, Kafka
from harness.maven import MavenError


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
    add("--deltas", type=_positive, metavar="N", help="default: 4 million, or 100,000 for wide")
    add("--runs", type=_positive, metavar="N", default=3, help="of each side (default: 3)")
    add("--rows", action="extend", nargs="+", choices=ROWS, help="default: all")
    add("--baselines-only", action="store_true", help="leave graphsink out")
    add("--brokers", help="use this Kafka, and keep its bench-* topics for the next run")
    return parser.parse_args()


def _benchmark(options: argparse.Namespace, brokers: str) -> None:
    rows = [ROWS[name] for name in dict.fromkeys(options.rows or ROWS)]
    compared = [] if options.baselines_only else rows
    sides = list(dict.fromkeys([row.baseline for row in rows] + [row.ours for row in compared]))
    print(f"{len(os.sched_getaffinity(0))} cores, Kafka at {brokers}, median of {options.runs}")
    for name in options.workload or ["carts"]:
        for compression in options.compression or COMPRESSIONS:
            workload = Workload(name, options.deltas or USUAL_DELTAS[name], compression)
            title = f"{name}, {workload.deltas:,} deltas, compression {compression}"
            print(f"\n{title} (topic {workload.topic})", flush=True)
            load(workload, brokers)
            print_report(workload, measure(sides, workload, brokers, options.runs), compared)


def main() -> None:
    options = _parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that children are ended too.
    try:
        with contextlib.ExitStack() as stack:
            _benchmark(options, options.brokers or stack.enter_context(Kafka()).brokers)
    except (BenchmarkError, BrokerError, KafkaException, MavenError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
