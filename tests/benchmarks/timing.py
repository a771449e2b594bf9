"""Times one run, from process start to its `done:` line, and samples its memory meanwhile."""

import contextlib
import os
import re
import select
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from benchmarks.programs import BenchmarkError
from benchmarks.sides import Commands
from harness.logs import tail

_SAMPLE_SECONDS = 0.01
_TIMEOUT_SECONDS = 900
_DONE = re.compile(rb"done: (\d+ [a-z ]+(?:, \d+ [a-z ]+)*).*\n")


@dataclass(frozen=True)
class Timing:
    seconds: float
    records: int
    # Peak anonymous resident memory. The store's is 0 unless it has a process of its own.
    reader_mb: float
    store_mb: float


def time_run(commands: Commands, folder: Path) -> Timing:
    """Returns when the reader has exited, so its export is complete. Logs go into `folder`."""
    log = folder / "run.log"
    with log.open("ab", buffering=0) as sink, contextlib.ExitStack() as processes:
        start = time.monotonic()
        store = processes.enter_context(running(commands.store, sink)) if commands.store else None
        reader = processes.enter_context(running(commands.reader, subprocess.PIPE))
        try:
            timing = _watch(reader, store, start, sink)
            sink.write(reader.communicate(timeout=_TIMEOUT_SECONDS)[0])
            if reader.returncode != 0:
                raise BenchmarkError(f"it exited with status {reader.returncode}")
        except (BenchmarkError, subprocess.TimeoutExpired) as error:
            program = Path(commands.reader[0]).name
            raise BenchmarkError(f"{program} failed: {error}. Its log:\n{tail(log)}") from None
    return timing


@contextlib.contextmanager
def running(command: list[str], output: IO[bytes] | int) -> Iterator[subprocess.Popen[bytes]]:
    """Kills the process on leaving."""
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def _watch(
    reader: subprocess.Popen[bytes],
    store: subprocess.Popen[bytes] | None,
    start: float,
    log: IO[bytes],
) -> Timing:
    assert reader.stdout is not None
    output = b""
    reader_mb = store_mb = 0.0
    while True:
        readable, _, _ = select.select([reader.stdout], [], [], _SAMPLE_SECONDS)
        seconds = time.monotonic() - start
        reader_mb = max(reader_mb, _anonymous_mb(reader.pid))
        if store is not None:
            if store.poll() is not None:
                raise BenchmarkError(f"its store exited with status {store.returncode}")
            store_mb = max(store_mb, _anonymous_mb(store.pid))
        if readable:
            chunk = os.read(reader.stdout.fileno(), 1 << 16)
            if not chunk:
                raise BenchmarkError(f"it exited with status {reader.wait()} before it was done")
            log.write(chunk)
            output += chunk
            if done := _DONE.search(output):
                records = sum(int(count) for count in re.findall(rb"\d+", done[1]))
                return Timing(seconds, records, reader_mb, store_mb)
        if seconds > _TIMEOUT_SECONDS:
            raise BenchmarkError(f"it was not done after {_TIMEOUT_SECONDS} s")


def _anonymous_mb(pid: int) -> float:
    # A process that has just exited has no such line.
    found = re.search(rb"RssAnon:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_bytes())
    return int(found[1]) * 1024 / 1e6 if found else 0
