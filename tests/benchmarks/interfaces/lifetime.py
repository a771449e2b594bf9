"""How soon a sidecar is ready, and what it takes while there is nothing to do."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from http.client import HTTPConnection

import psutil

from benchmarks.interfaces.clients import handled_by
from benchmarks.interfaces.figure import Reading
from benchmarks.interfaces.inputs import Input, quiet_rig
from benchmarks.interfaces.stopwatch import Stopwatch, cpu_seconds, expect, timed
from benchmarks.programs import BenchmarkError
from integration.support.rig import Rig
from integration.support.sidecar import Sidecar
from integration.support.waiting import DEADLINE_SECONDS

_POLL_SECONDS = 0.002
# The sidecar gives freed memory back up to seven seconds after its last delta.
_IDLE_SECONDS = 8


def time_lifetime(watch: Stopwatch, input: Input) -> Iterator[Reading]:
    def start(deltas: int, *flags: str) -> float:
        with quiet_rig() as rig:
            return timed(
                lambda: _ready_sidecar(rig, *input.topic_flags, *flags),
                deltas,
                lambda sidecar: handled_by(sidecar.status()),
            )

    filled = watch.median_of(lambda: start(input.deltas))
    yield Reading("ready, once the built-in store is filled", filled)
    with quiet_rig() as rig:
        store = rig.address()
        rig.serve_store(store)
        sidecar = _ready_sidecar(rig, *input.topic_flags, "--store", store)
        yield from _idle(sidecar, input)
        sidecar.stop()
        restart = watch.median_of(lambda: start(0, "--store", store))
        yield Reading("ready, with a store that has it all", restart)


def _ready_sidecar(rig: Rig, *flags: str) -> Sidecar:
    address, deadline = rig.port(), time.monotonic() + DEADLINE_SECONDS
    sidecar = rig.sidecar(*flags, "--http", address)
    with closing(HTTPConnection(address, timeout=DEADLINE_SECONDS)) as http:
        while sidecar.running() and time.monotonic() < deadline:
            with suppress(ConnectionRefusedError):
                http.connect()
                http.request("GET", "/readyz")
                if http.getresponse().read() == b"ok\n":
                    return sidecar
            http.close()
            time.sleep(_POLL_SECONDS)
    raise BenchmarkError(f"The sidecar was never ready; {sidecar.describe()}")


def _idle(sidecar: Sidecar, input: Input) -> Iterator[Reading]:
    before = cpu_seconds(sidecar.pid)
    time.sleep(_IDLE_SECONDS)
    used, memory = cpu_seconds(sidecar.pid) - before, psutil.Process(sidecar.pid).memory_info()
    expect(handled_by(sidecar.in_state("CAUGHT_UP")), input.deltas)
    yield Reading("idle after the backlog, CPU", 100 * used / _IDLE_SECONDS, "% of a core")
    yield Reading("idle after the backlog, memory", (memory.rss - memory.shared) / 1e6, "MB")
