"""Prints the figures, and how they stand against the targets."""

from collections.abc import Iterator, Mapping, Sequence

from benchmarks.measure import Result
from benchmarks.rows import Row, Targets
from benchmarks.sides import Side
from benchmarks.workloads import Workload


def print_report(workload: Workload, results: Mapping[Side, Result], rows: Sequence[Row]) -> None:
    _print_table(
        ["Side", "Deltas/s", "Seconds (range)", "Peak memory", "Ended with"],
        [_figures(side, result, workload) for side, result in results.items()],
    )
    _print_table(
        ["Row", "Baseline", "Measured", "Target", "Result"],
        [
            [row.ours.name, row.baseline.name, measured, target, "met" if met else "MISSED"]
            for row in rows
            for measured, target, met in judge(
                results[row.ours], results[row.baseline], row.targets(workload.name)
            )
        ],
    )


def judge(ours: Result, baseline: Result, targets: Targets) -> Iterator[tuple[str, str, bool]]:
    """Yields what was measured, the target, and whether it was met."""
    speed = baseline.seconds / ours.seconds
    yield f"{speed:.2f}x the speed", f"at least {targets.speed:g}x", speed >= targets.speed
    if (most := targets.memory_share) is not None:
        share = ours.reader_mb / baseline.reader_mb
        yield f"{share:.1%} of the memory", f"at most {most:.0%}", share <= most
    if (limit := targets.memory_mb) is not None:
        yield f"{ours.reader_mb:,.0f} MB", f"under {limit:g} MB", ours.reader_mb < limit


def _figures(side: Side, result: Result, workload: Workload) -> list[str]:
    seconds = [timing.seconds for timing in result.timings]
    memory = f"{result.reader_mb:,.0f} MB"
    if result.store_mb:
        memory += f" + {result.store_mb:,.0f} MB in the store"
    return [
        side.name,
        f"{workload.deltas / result.seconds / 1000:,.0f}k",
        f"{result.seconds:.2f} ({min(seconds):.2f} to {max(seconds):.2f})",
        memory,
        result.graph or f"{result.timings[-1].records:,} records read",
    ]


def _print_table(heading: list[str], lines: list[list[str]]) -> None:
    if not lines:
        return
    widths = [max(map(len, column)) for column in zip(heading, *lines, strict=True)]
    print()
    for line in [heading, *lines]:
        print("  " + "   ".join(map(str.ljust, line, widths)).rstrip(), flush=True)
