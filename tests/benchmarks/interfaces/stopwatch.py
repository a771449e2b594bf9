"""Repeats work, times it, and checks each result once the clock has stopped."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.programs import BenchmarkError

# Quick work is repeated for this long for each run.
_SECONDS_A_RUN = 0.05
# Slow work is not repeated once it has taken this long for each run.
_MOST_SECONDS_A_RUN = 1.0


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise BenchmarkError(f"The work was not done: it gave {found!r:.500}, not {wanted!r:.500}")


def timed[T](work: Callable[[], T], wanted: object, result: Callable[[T], object]) -> float:
    """Milliseconds for one go, whose `result` must be what is wanted."""
    start = time.perf_counter()
    done = work()
    elapsed = time.perf_counter() - start
    expect(result(done), wanted)
    return elapsed * 1000


@dataclass(frozen=True)
class Stopwatch:
    runs: int

    def median[T](
        self, work: Callable[[], T], wanted: object, result: Callable[[T], object]
    ) -> float:
        """Milliseconds, for work that needs no setting up."""
        start = time.monotonic()
        samples = self.repeat(lambda: timed(work, wanted, result))
        while time.monotonic() - start < self.runs * _SECONDS_A_RUN:
            samples.append(timed(work, wanted, result))
        return statistics.median(samples)

    def median_of(self, sample: Callable[[], float]) -> float:
        return statistics.median(self.repeat(sample))

    def repeat[T](self, sample: Callable[[], T]) -> list[T]:
        deadline = time.monotonic() + self.runs * _MOST_SECONDS_A_RUN
        samples = [sample()]
        while len(samples) < self.runs and time.monotonic() < deadline:
            samples.append(sample())
        return samples


def cpu_seconds(pid: int) -> float:
    """Of all of a process's threads, to the nanosecond, where /proc counts hundredths."""
    # Linux's number for that clock. Python does not wrap clock_getcpuclockid.
    return time.clock_gettime(~pid << 3 | 2)
