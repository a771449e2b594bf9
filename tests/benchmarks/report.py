"""Prints the figures, and how they stand against the targets."""

import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence

from benchmarks import push
from benchmarks.contention import Comparison
from benchmarks.latency import Latency
from benchmarks.measure import Result
from benchmarks.rows import LatencyRow, PushRow, Row, Targets
from benchmarks.sides import Side
from benchmarks.workloads import Workload

# What was measured, the target, and whether it was met (None if there is no target).
type Verdict = tuple[str, str, bool | None]

_RESULTS = {True: "met", False: "MISSED", None: ""}


def print_report(workload: Workload, results: Mapping[Side, Result], rows: Sequence[Row]) -> None:
    _print_table(
        ["Side", "Deltas/s", "Seconds (range)", "Peak memory", "Ended with"],
        [_figures(side, result, workload) for side, result in results.items()],
    )
    _print_verdicts(
        (row, verdict)
        for row in rows
        for verdict in judge(results[row.ours], results[row.baseline], row.targets(workload.name))
    )


def print_latency_report(results: Mapping[Side, Latency], rows: Sequence[LatencyRow]) -> None:
    _print_table(
        ["Side", "p50, ms", "p99, ms (range)"],
        [
            [side.name, f"{result.p50_ms:.2f}", _with_range(result.p99_ms, result.p99s_ms)]
            for side, result in results.items()
        ],
    )
    _print_verdicts(
        (row, judge_latency(results[row.ours], results[row.baseline], row.margin_ms))
        for row in rows
    )


def print_contention_report(comparisons: Sequence[Comparison]) -> None:
    lines = []
    for it in comparisons:
        measured, target, met = judge_contention(it)
        reference = f"{it.reference_name}, {it.reference_seconds:.3f} s"
        lines.append([it.name, f"{it.seconds:.3f}", reference, measured, target, _RESULTS[met]])
    _print_table(["Load", "Seconds", "Against", "Measured", "Target", "Result"], lines)


def print_push_report(seconds: Mapping[str, Sequence[float]], row: PushRow) -> None:
    medians = {side: statistics.median(runs) for side, runs in seconds.items()}
    _print_table(
        ["Side", "Sub-graphs/s", "Seconds (range)"],
        [
            [side, f"{push.SUB_GRAPHS / median:,.0f}", _with_range(median, seconds[side])]
            for side, median in medians.items()
        ],
    )
    measured, target, met = _judge_speed(medians[push.BASELINE] / medians[push.OURS], row.speed)
    _print_table(
        ["Row", "Measured", "Target", "Result"], [["push", measured, target, _RESULTS[met]]]
    )


def _judge_speed(speed: float, least: float | None) -> Verdict:
    measured = f"{speed:.2f}x the speed"
    return (measured, f"at least {least:g}x", speed >= least) if least else (measured, "none", None)


def judge_contention(comparison: Comparison) -> Verdict:
    ratio, limit = comparison.seconds / comparison.reference_seconds, comparison.limit
    measured = f"{ratio:.2f}x the time"
    if limit is None:
        return measured, "none", None
    return measured, f"at most {limit:g}x", ratio <= limit


def judge_latency(ours: Latency, baseline: Latency, margin_ms: float) -> Verdict:
    added = ours.p99_ms - baseline.p99_ms
    return f"{added:+.2f} ms at p99", f"at most +{margin_ms:g} ms", added <= margin_ms


def judge(ours: Result, baseline: Result, targets: Targets | None) -> Iterator[Verdict]:
    yield _judge_speed(baseline.seconds / ours.seconds, targets.speed if targets else None)
    if targets is None:
        return
    if (most := targets.memory_share) is not None:
        share = ours.reader_mb / baseline.reader_mb
        yield f"{share:.1%} of the memory", f"at most {most:.0%}", share <= most
    if (limit := targets.memory_mb) is not None:
        yield f"{ours.reader_mb:,.0f} MB", f"under {limit:g} MB", ours.reader_mb < limit


def _figures(side: Side, result: Result, workload: Workload) -> list[str]:
    seconds = [timing.seconds for timing in result.timings]
    thousands = workload.deltas / result.seconds / 1000
    memory = f"{result.reader_mb:,.0f} MB"
    if result.store_mb:
        memory += f" + {result.store_mb:,.0f} MB in the store"
    return [
        side.name,
        f"{thousands:,.{0 if thousands >= 100 else 1}f}k",
        _with_range(result.seconds, seconds),
        memory,
        result.graph or f"{result.timings[-1].records:,} records read",
    ]


def _with_range(median: float, runs: Sequence[float]) -> str:
    return f"{median:.2f} ({min(runs):.2f} to {max(runs):.2f})"


def _print_verdicts(verdicts: Iterable[tuple[Row | LatencyRow, Verdict]]) -> None:
    _print_table(
        ["Row", "Baseline", "Measured", "Target", "Result"],
        [
            [row.ours.name, row.baseline.name, measured, target, _RESULTS[met]]
            for row, (measured, target, met) in verdicts
        ],
    )


def _print_table(heading: list[str], lines: list[list[str]]) -> None:
    if not lines:
        return
    widths = [max(map(len, column)) for column in zip(heading, *lines, strict=True)]
    print()
    for line in [heading, *lines]:
        print("  " + "   ".join(map(str.ljust, line, widths)).rstrip(), flush=True)
