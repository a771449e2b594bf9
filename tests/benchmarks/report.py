"""Prints each table as it is measured, and at the end the targets that were missed."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import median

from benchmarks import chart, push
from benchmarks.contention import Comparison
from benchmarks.interfaces import Figure
from benchmarks.latency import Latency
from benchmarks.measure import Result
from benchmarks.rows import LatencyRow, PushRow, Row
from benchmarks.sides import Side
from benchmarks.verdicts import (
    Verdict,
    judge,
    judge_contention,
    judge_latency,
    judge_speed,
    judge_tenfold,
)
from benchmarks.workloads import Workload
from harness.paths import BUILD

_CHART = BUILD / "bench/performance.svg"
_RESULTS = {True: "met", False: "MISSED", None: ""}
_USUAL_SIZE = "a delta at the usual size"


class Report:
    """A row whose baseline was not run gets no verdict."""

    def __init__(self) -> None:
        self._title = ""
        self._targets = 0
        self._misses: list[list[str]] = []
        self._bars: list[chart.Bar] = []

    def begin(self, title: str) -> None:
        self._title = title
        print(f"\n{title}", flush=True)

    def end(self) -> None:
        print(f"\n{self._targets - len(self._misses)} of {self._targets} targets were met")
        _print_table(["Missed on", "Row", "Against", "Measured", "Target"], self._misses)
        if self._bars:
            print(f"\nThe chart is in {_CHART}")

    def throughput(
        self, workload: Workload, results: Mapping[Side, Result], rows: Sequence[Row]
    ) -> None:
        _print_rates(workload, results)
        compared = [row for row in rows if row.baseline in results]
        self._judge(
            (row.ours.name, row.baseline.name, verdict)
            for row in compared
            for verdict in judge(
                results[row.ours], results[row.baseline], row.targets(workload.name)
            )
        )
        for row in compared:
            charted = workload.compression == "none" and workload.name in ("carts", row.events)
            if charted and row.carts_targets:
                speed = results[row.baseline].seconds / results[row.ours].seconds
                self._plot(row.ours.name, row.baseline.name, speed, row.carts_targets.speed)

    def tenfold(
        self, workload: Workload, results: Mapping[Side, Result], usual: Mapping[Side, Result]
    ) -> None:
        _print_rates(workload, results)
        self._judge(
            (side.name, _USUAL_SIZE, judge_tenfold(result.seconds, usual[side].seconds))
            for side, result in results.items()
        )

    def latency(self, results: Mapping[Side, Latency], rows: Sequence[LatencyRow]) -> None:
        _print_table(
            ["Side", "p50, ms", "p99, ms (range)"],
            [
                [side.name, f"{result.p50_ms:.2f}", _with_range(result.p99s_ms)]
                for side, result in results.items()
            ],
        )
        self._judge(
            (
                row.ours.name,
                row.baseline.name,
                judge_latency(results[row.ours], results[row.baseline], row.margin_ms),
            )
            for row in rows
            if row.baseline in results
        )

    def contention(self, comparisons: Sequence[Comparison]) -> None:
        self._judge(
            (it.name, f"{it.reference_name}, {it.reference_seconds:.3f} s", judge_contention(it))
            for it in comparisons
        )

    def push(self, seconds: Mapping[str, Sequence[float]], row: PushRow) -> None:
        _print_table(
            ["Side", "Sub-graphs/s", "Seconds (range)"],
            [
                [side, f"{push.SUB_GRAPHS / median(runs):,.0f}", _with_range(runs)]
                for side, runs in seconds.items()
            ],
        )
        if push.BASELINE in seconds:
            speed = median(seconds[push.BASELINE]) / median(seconds[push.OURS])
            self._judge([(push.OURS, push.BASELINE, judge_speed(speed, row.speed))])
            self._plot(push.OURS, push.BASELINE, speed, row.speed)

    def push_tenfold(self, seconds: Sequence[float], usual: Sequence[float]) -> None:
        self._judge([(push.OURS, _USUAL_SIZE, judge_tenfold(median(seconds), median(usual)))])

    def interfaces(self, figures: Sequence[Figure]) -> None:
        for group in dict.fromkeys(figure.group for figure in figures):
            _print_table(
                [group, "Small", "Large", "Unit"],
                [
                    [it.name, _rounded(it.small), _rounded(it.large), it.unit]
                    for it in figures
                    if it.group == group
                ],
            )

    def _judge(self, verdicts: Iterable[tuple[str, str, Verdict]]) -> None:
        lines = []
        for ours, against, (measured, target, met) in verdicts:
            lines.append([ours, against, measured, target, _RESULTS[met]])
            self._targets += met is not None
            if met is False:
                self._misses.append([self._title, ours, against, measured, target])
        _print_table(["Row", "Against", "Measured", "Target", "Result"], lines)

    def _plot(self, ours: str, baseline: str, speed: float, target: float) -> None:
        self._bars.append(chart.Bar(f"{ours} / {baseline}", speed, target))
        chart.draw(self._bars, _CHART)  # Each time, so that a run that is stopped leaves one.


def _print_rates(workload: Workload, results: Mapping[Side, Result]) -> None:
    lines = []
    for side, result in results.items():
        memory = f"{result.reader_mb:,.0f} MB"
        if result.store_mb:
            memory += f" + {result.store_mb:,.0f} MB in the store"
        rate = f"{_rounded(workload.deltas / result.seconds / 1000)}k"
        seconds = _with_range([timing.seconds for timing in result.timings])
        end = result.graph or f"{result.timings[-1].records:,} records read"
        lines.append([side.name, rate, seconds, memory, end])
    _print_table(["Side", "Deltas/s", "Seconds (range)", "Peak memory", "Ended with"], lines)


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _with_range(runs: Sequence[float]) -> str:
    return f"{median(runs):.2f} ({min(runs):.2f} to {max(runs):.2f})"


def _print_table(heading: list[str], lines: list[list[str]]) -> None:
    if not lines:
        return
    widths = [max(map(len, column)) for column in zip(heading, *lines, strict=True)]
    print()
    for line in [heading, *lines]:
        print("  " + "   ".join(map(str.ljust, line, widths, strict=True)).rstrip(), flush=True)
