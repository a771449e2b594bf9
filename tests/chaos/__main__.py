"""`./dev chaos`."""

import argparse
import os
import signal
import subprocess
import sys
from collections import Counter

from chaos.footprint import growth, quarters
from chaos.plant import PATCHES, planted_sidecar
from chaos.sinks import ARRANGEMENTS, WRONG_STORES, Arrangement
from chaos.soak import Soak
from chaos.trial import Tally, run_trial


def main() -> None:
    planting = argparse.ArgumentParser(add_help=False)
    planting.add_argument(
        "--plant", choices=[*PATCHES, *WRONG_STORES], help="run with this bug, and so fail"
    )
    parser = argparse.ArgumentParser(
        prog="./dev chaos",
        description="Breaks real sidecars, stores and brokers, and checks that nothing is lost.",
        parents=[planting],
    )
    add = parser.add_argument
    add("--seeds", type=int, nargs="+", default=[1, 2], metavar="N", help="default: 1 2")
    add("--rounds", type=_positive, default=5, help="how long a seed runs (default: 5)")
    add("--sinks", nargs="+", choices=ARRANGEMENTS, default=ARRANGEMENTS, help="default: all")
    soak_help = "in place of the faults, check that nothing grows (default: 20)"
    add("--soak", type=_positive, nargs="?", const=20, metavar="MINUTES", help=soak_help)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    if options.plant in PATCHES:
        with planted_sidecar(options.plant) as sidecar:
            command = [sys.executable, "-m", "chaos", *planting.parse_known_args()[1]]
            variables = {**os.environ, "GRAPHSINK_TEST_BINARY": str(sidecar)}
            sys.exit(subprocess.run(command, env=variables).returncode)
    elif options.plant:
        _chaos(options.seeds, {options.plant: WRONG_STORES[options.plant]}, options.rounds)
    elif options.soak:
        _soak(options.seeds[0], options.soak)
    else:
        _chaos(options.seeds, {name: ARRANGEMENTS[name] for name in options.sinks}, options.rounds)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _chaos(seeds: list[int], arrangements: dict[str, Arrangement], rounds: int) -> None:
    # No JVM lives long enough here for its optimising compiler to pay off.
    os.environ.setdefault("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1")
    tally = Tally()
    for seed in seeds:
        print(f"Seed {seed}...", flush=True)
        run_trial(seed, arrangements, rounds, tally)
    print(f"{tally.records.total()} records: {_listed(tally.records)}")
    print(f"{tally.compacted_away} were compacted away while the faults struck")
    _print_grouped("faults", tally.faults)
    _print_grouped("checks of progress against data", tally.checks)
    print("Every store equals the model, and no progress was ahead of the data.")


def _soak(seed: int, minutes: int) -> None:
    soak = Soak()
    print(f"Soaking for {minutes} minutes with seed {seed}...", flush=True)
    soak.run(seed, 60 * minutes)
    print(_listed(soak.counts))
    problems = []
    for name, samples in soak.samples.items():
        print(f"{name}, the median of each quarter:")
        for figure, *medians in zip(samples[0]._fields, *quarters(samples), strict=True):
            print(f"  {figure:12}", *(f"{median:8g}" for median in medians))
        problems += [f"{name}: {problem}" for problem in growth(samples)]
    assert not problems, "; ".join(problems)
    print("Memory, file descriptors and threads are flat.")


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))


def _print_grouped(title: str, counts: Counter[tuple[str, str]]) -> None:
    print(f"{counts.total()} {title}")
    for group in sorted({group for group, _ in counts}):
        own = Counter({kind: count for (of, kind), count in counts.items() if of == group})
        print(f"  {group:12} {_listed(own)}")


if __name__ == "__main__":
    try:
        main()
    except AssertionError as failure:
        sys.exit(f"FAILED: {failure}")
