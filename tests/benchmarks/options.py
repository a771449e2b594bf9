"""The command line of `./dev bench`."""

import argparse
from dataclasses import dataclass

from benchmarks.rows import GROUPS, ROWS
from benchmarks.workloads import COMPRESSIONS, USUAL_DELTAS


@dataclass(frozen=True)
class Options:
    rows: list[str] | None
    workload: list[str] | None
    compression: list[str] | None
    deltas: int | None
    runs: int
    tenfold: bool
    baselines: bool
    latency_seconds: int
    brokers: str | None


def parse_options() -> Options:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description="Times graphsink and its baselines on the same topic. With no option it runs "
        "everything, which takes hours and 20 GB of disk.",
        epilog="A failed run or a different graph exits with 1. A missed target is only reported.",
    )
    add = parser.add_argument
    add("--rows", action="extend", nargs="+", choices=[*GROUPS, *ROWS], help="default: all")
    add("--workload", action="extend", nargs="+", choices=USUAL_DELTAS, help="default: all")
    add(
        "--compression",
        action="extend",
        nargs="+",
        choices=COMPRESSIONS,
        help="default: both for carts and events, and none for the others",
    )
    add(
        "--deltas",
        type=_positive,
        metavar="N",
        help="default: 4 million (wide: 100,000; events: 1 million), and a tenth into a database",
    )
    add("--runs", type=_positive, metavar="N", default=3, help="of each side (default: 3)")
    add("--no-tenfold", dest="tenfold", action="store_false", help="leave out ten times the size")
    add("--no-baselines", dest="baselines", action="store_false", help="time graphsink alone")
    add("--latency-seconds", type=_positive, metavar="N", default=10, help="a run (default: 10)")
    add("--brokers", help="use this Kafka, and keep its bench-* topics for the next run")
    return Options(**vars(parser.parse_args()))


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError("must be a whole number above 0")
    return int(text)
