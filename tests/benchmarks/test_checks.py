"""The benchmark's own checks must be able to fail."""

import json
import sys
from pathlib import Path

import pytest

from benchmarks import programs
from benchmarks.contention import Comparison
from benchmarks.latency import Latency, parse_latencies
from benchmarks.measure import Result, check_same_graph
from benchmarks.programs import BenchmarkError
from benchmarks.report import Report
from benchmarks.rows import ROWS, Targets, select
from benchmarks.sides import BUILT_IN, REMOTE, Commands
from benchmarks.timing import Timing, time_run
from benchmarks.verdicts import judge, judge_contention, judge_latency
from benchmarks.workloads import Workload

STATE = {"id": "a", "version": 2**53, "deleted": False, "properties": {"n": 2, "s": ["é", "x"]}}
NODE = {**STATE, "element": "node", "labels": ["A", "B"]}
EDGE = {**STATE, "element": "edge", "type": "T", "from": "a", "to": "b"}


def digest(folder: Path, *elements: object, ascii_only: bool = True) -> str:
    file = folder / "graph.jsonl"
    file.write_text("".join(json.dumps(e, ensure_ascii=ascii_only) + "\n" for e in elements))
    return programs.run(programs.GRAPH_DIGEST, str(file))


def test_the_digest_ignores_order_and_spelling(tmp_path: Path) -> None:
    reordered = {**NODE, "labels": ["B", "A"], "properties": {"s": ["é", "x"], "n": 2}}
    assert digest(tmp_path, NODE, EDGE) == digest(tmp_path, EDGE, reordered, ascii_only=False)


@pytest.mark.parametrize(
    ("element", "change"),
    [
        (NODE, {"id": "b"}),
        (NODE, {"version": 2**53 + 1}),
        (NODE, {"deleted": True}),
        (NODE, {"labels": ["AB"]}),
        (NODE, {"properties": {"n": 2.0, "s": ["é", "x"]}}),
        (NODE, {"properties": {"m": 2, "s": ["é", "x"]}}),
        (EDGE, {"properties": {"n": 2, "s": ["x", "é"]}}),
        (EDGE, {"type": "U"}),
        (EDGE, {"from": "b", "to": "a"}),
    ],
)
def test_any_difference_fails_the_run(
    tmp_path: Path, element: dict[str, object], change: dict[str, object]
) -> None:
    graphs = {"one": digest(tmp_path, element), "other": digest(tmp_path, element | change)}
    with pytest.raises(BenchmarkError, match="different graphs"):
        check_same_graph(graphs)


def test_memory_is_sampled_until_the_done_line(tmp_path: Path) -> None:
    script = """import time
before = b"x" * 50_000_000
print("I0102 run.cc:12] done: 5 applied, 2 stale, 1 passed over in 3 s", flush=True)
time.sleep(0.5)
after = b"x" * 200_000_000
"""
    timing = time_run(Commands([sys.executable, "-c", script]), tmp_path)
    assert timing.records == 8
    assert 50 < timing.reader_mb < 100


@pytest.mark.parametrize("script", ["print('oops')", "print('done: 1 records\\noops'); exit(1)"])
def test_a_failed_run_shows_its_log(tmp_path: Path, script: str) -> None:
    with pytest.raises(BenchmarkError, match="oops"):
        time_run(Commands([sys.executable, "-c", script]), tmp_path)


@pytest.mark.parametrize(("seconds", "mb", "met"), [(1.9, 70, True), (2.1, 90, False)])
def test_targets_are_met_or_missed(seconds: float, mb: float, met: bool) -> None:
    ours = Result([Timing(seconds, records=1, reader_mb=mb, store_mb=0)])
    baseline = Result([Timing(10, records=1, reader_mb=400, store_mb=0)])
    verdicts = judge(ours, baseline, Targets(speed=5, memory_share=0.2, memory_mb=80))
    assert [verdict for _, _, verdict in verdicts] == [met] * 3


def test_a_row_with_no_target_gets_no_verdict() -> None:
    result = Result([Timing(1, records=1, reader_mb=1, store_mb=0)])
    assert list(judge(result, result, None)) == [("1.00x the speed", "none", None)]


@pytest.mark.parametrize(("slow_deltas", "met"), [(5, True), (20, False)])
def test_latency_is_judged_at_p99(slow_deltas: int, met: bool) -> None:
    ours = Latency([[1400] * (1000 - slow_deltas) + [1600] * slow_deltas])
    assert judge_latency(ours, Latency([[500] * 1000]), margin_ms=1)[2] is met


@pytest.mark.parametrize(("seconds", "met"), [(1.9, True), (2.1, False)])
def test_growth_is_judged_by_the_median_run(seconds: float, met: bool) -> None:
    growth = Comparison("last", "first", limit=2, runs=[(9, 1), (seconds, 1), (1, 1)])
    assert judge_contention(growth)[2] is met


def test_a_row_that_slows_at_ten_times_the_size_is_listed(capsys):
    def took(seconds):
        return Result([Timing(seconds, records=1, reader_mb=1, store_mb=0)])

    report = Report()
    usual = {BUILT_IN: took(1), REMOTE: took(1)}
    report.tenfold(Workload("carts", 10, "none"), {BUILT_IN: took(12), REMOTE: took(14)}, usual)
    report.end()
    misses = capsys.readouterr().out.split("1 of 2 targets were met")[1]
    assert "remote" in misses and "1.40x the time" in misses and "built in" not in misses


def test_the_warm_up_is_dropped_and_a_lost_delta_fails_the_run() -> None:
    assert parse_latencies("900 800 3 4", warm_up=2, measured=2) == [3, 4]
    with pytest.raises(BenchmarkError, match="3 deltas of 4"):
        parse_latencies("900 3 4", warm_up=2, measured=2)


def test_rows_are_chosen_by_group_or_name() -> None:
    assert select(["core", "sdks", "databases", "events", "interfaces"]) == list(ROWS.values())
    names = ["go", "built-in", "remote", "sidecar-alone"]
    assert select(["go", "core", "remote"]) == [ROWS[name] for name in names]
