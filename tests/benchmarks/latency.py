"""Measures the time from publishing a delta to its being applied, at a steady rate.

Each delta is a node whose version is its publish time in microseconds. The program records now
minus version just after applying it, and prints them all when the node `last` arrives.
"""

import contextlib
import json
import re
import statistics
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from confluent_kafka import Producer

from benchmarks import programs
from benchmarks.programs import BenchmarkError
from benchmarks.sides import Setup, Side
from benchmarks.timing import running
from benchmarks.workloads import PARTITIONS
from harness.logs import tail
from harness.topics import Topics

RATE = 1000
_TIMEOUT_SECONDS = 60
# `last` must not overtake a delta on another partition.
_SETTLE_SECONDS = 1
_PROPERTIES = {"open": True, "line_count": 3, "total": 41.75, "customer": "c-1", "currency": "EUR"}


@dataclass
class Latency:
    """One side's runs, in microseconds for each delta. Each figure is the runs' median."""

    runs: list[list[int]] = field(default_factory=list)

    @property
    def p50_ms(self) -> float:
        return statistics.median(statistics.median(run) for run in self.runs) / 1000

    @property
    def p99s_ms(self) -> list[float]:
        return [statistics.quantiles(run, n=100)[-1] / 1000 for run in self.runs]

    @property
    def p99_ms(self) -> float:
        return statistics.median(self.p99s_ms)


def measure_latency(
    sides: Sequence[Side], brokers: str, seconds: int, runs: int
) -> dict[Side, Latency]:
    """The sides take turns, each on a fresh topic, after a warm-up as long as the measurement."""
    results = {side: Latency() for side in sides}
    deltas = seconds * RATE
    for run in range(1, runs + 1):
        for side, result in results.items():
            with (
                _fresh_topic(brokers) as topic,
                tempfile.TemporaryDirectory(prefix="graphsink-bench-") as folder,
            ):
                setup = Setup(brokers, topic, Path(folder), latency=True)
                result.runs.append(_run(side, setup, warm_up=deltas, measured=deltas))
            print(f"  run {run} of {runs}: {side.name}, {result.p99s_ms[-1]:.2f} ms", flush=True)
    return results


def parse_latencies(numbers: str, warm_up: int, measured: int) -> list[int]:
    latencies = [int(number) for number in numbers.split()]
    if len(latencies) != warm_up + measured:
        raise BenchmarkError(f"it applied {len(latencies):,} deltas of {warm_up + measured:,}")
    return latencies[warm_up:]


@contextlib.contextmanager
def _fresh_topic(brokers: str) -> Iterator[str]:
    topics, name = Topics(brokers), f"bench-latency-{uuid.uuid4().hex[:8]}"
    topics.create(name, PARTITIONS, {"cleanup.policy": "compact"})
    try:
        yield name
    finally:
        topics.delete(name)


def _run(side: Side, setup: Setup, warm_up: int, measured: int) -> list[int]:
    commands = side.commands(setup)
    log = setup.folder / "run.log"
    with log.open("ab", buffering=0) as sink, contextlib.ExitStack() as stack:
        processes = [
            stack.enter_context(running(command, sink))
            for command in (commands.store, commands.reader)
            if command
        ]
        try:
            if commands.store:
                _await("the sidecar caught up", lambda: _caught_up(setup), processes)
            else:
                _await("`ready`", lambda: _line("ready", log), processes)
            _publish(setup, warm_up + measured)
            line = _await("its latencies", lambda: _line("latencies_us:", log), processes)
            return parse_latencies(line[1], warm_up, measured)
        except BenchmarkError as error:
            raise BenchmarkError(f"{side.name} failed: {error}. Its log:\n{tail(log)}") from None


def _await[T](
    what: str, look: Callable[[], T | None], processes: Sequence[subprocess.Popen[bytes]]
) -> T:
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while True:
        # Asked first, since a program may exit as soon as it has printed its line.
        exits = [status for process in processes if (status := process.poll()) is not None]
        if found := look():
            return found
        if exits:
            raise BenchmarkError(f"it exited with status {exits[0]} before {what}")
        if time.monotonic() > deadline:
            raise BenchmarkError(f"{_TIMEOUT_SECONDS} s passed before {what}")
        time.sleep(0.1)


def _line(start: str, log: Path) -> re.Match[str] | None:
    return re.search(rf"^{start}(.*)\n", log.read_text(errors="replace"), re.MULTILINE)


def _caught_up(setup: Setup) -> bool:
    try:
        status = programs.run(
            programs.GRAPHSINK, "status", "--json", "--address", setup.sidecar_address
        )
    except BenchmarkError:  # It is not listening yet.
        return False
    return bool(json.loads(status).get("state") == "SINK_STATE_CAUGHT_UP")


def _publish(setup: Setup, deltas: int) -> None:
    producer = Producer(
        {
            "bootstrap.servers": setup.brokers,
            "linger.ms": 0,
            "socket.nagle.disable": True,
            "partitioner": "murmur2_random",
            "enable.metrics.push": False,
        }
    )
    producer.list_topics(setup.topic, _TIMEOUT_SECONDS)
    start = time.monotonic()
    for number in range(deltas):
        time.sleep(max(0, start + number / RATE - time.monotonic()))
        _send(producer, setup.topic, f"cart:c{number}")
    _flush(producer)
    time.sleep(_SETTLE_SECONDS)
    _send(producer, setup.topic, "last")
    _flush(producer)


def _send(producer: Producer, topic: str, node: str) -> None:
    key, version = f"node:{node}", time.time_ns() // 1000
    delta = {"kind": "node", "id": node, "version": version, "labels": ["Cart"]}
    producer.produce(
        topic,
        json.dumps(delta | {"properties": _PROPERTIES}, separators=(",", ":")),
        key,
        headers={
            "ce-specversion": "1.0",
            "ce-id": f"{key}@{version}",
            "ce-type": "ankka.graph-delta.v1",
            "ce-subject": node,
            "content-type": "application/json",
        },
    )
    producer.poll(0)


def _flush(producer: Producer) -> None:
    if unsent := producer.flush(_TIMEOUT_SECONDS):
        raise BenchmarkError(f"the broker did not take {unsent:,} deltas")
