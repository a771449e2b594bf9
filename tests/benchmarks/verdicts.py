"""How a figure stands against its target."""

from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.contention import Comparison
from benchmarks.latency import Latency
from benchmarks.measure import Result
from benchmarks.rows import MOST_TENFOLD_SLOWDOWN, TENFOLD, Targets


class Verdict(NamedTuple):
    measured: str
    target: str = "none"
    met: bool | None = None


def judge_speed(speed: float, least: float | None) -> Verdict:
    measured = f"{speed:.2f}x the speed"
    return Verdict(measured, f"at least {least:g}x", speed >= least) if least else Verdict(measured)


def judge(ours: Result, baseline: Result, targets: Targets | None) -> Iterator[Verdict]:
    yield judge_speed(baseline.seconds / ours.seconds, targets.speed if targets else None)
    if targets is None:
        return
    if (most := targets.memory_share) is not None:
        share = ours.reader_mb / baseline.reader_mb
        yield Verdict(f"{share:.1%} of the memory", f"at most {most:.0%}", share <= most)
    if (limit := targets.memory_mb) is not None:
        yield Verdict(f"{ours.reader_mb:,.0f} MB", f"under {limit:g} MB", ours.reader_mb < limit)


def judge_tenfold(seconds: float, usual_seconds: float) -> Verdict:
    return _judge_time(seconds / TENFOLD / usual_seconds, MOST_TENFOLD_SLOWDOWN)


def judge_contention(comparison: Comparison) -> Verdict:
    return _judge_time(comparison.seconds / comparison.reference_seconds, comparison.limit)


def judge_latency(ours: Latency, baseline: Latency, margin_ms: float) -> Verdict:
    added = ours.p99_ms - baseline.p99_ms
    return Verdict(f"{added:+.2f} ms at p99", f"at most +{margin_ms:g} ms", added <= margin_ms)


def _judge_time(ratio: float, most: float | None) -> Verdict:
    measured = f"{ratio:.2f}x the time"
    return Verdict(measured, f"at most {most:g}x", ratio <= most) if most else Verdict(measured)
