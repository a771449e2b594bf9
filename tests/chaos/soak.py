"""Keeps sidecars in everyday use for a long time, and samples what they hold on to."""

import itertools
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from chaos import clients
from chaos.footprint import Footprint
from chaos.programs import Program, SidecarProgram, StoreProgram
from chaos.trial import compare
from chaos.workers import log_folder, logged_server, run_together
from chaos.writer import Writer
from harness.kafka import Kafka
from integration.support.model import model
from integration.support.programs import GRAPHSINK
from integration.support.rig import SHORT_SESSION
from integration.support.topic import Topic

_BURST_PAUSE_SECONDS = 0.25


class Soak:
    """A step is a round of calls to each long-lived sidecar, a sample of each, and a pause."""

    def __init__(self, steps_between_upsets: int = 15, pause_seconds: float = 1) -> None:
        self.samples: dict[str, list[Footprint]] = defaultdict(list)
        self.counts: Counter[str] = Counter()
        self._steps_between_upsets = steps_between_upsets
        self._pause_seconds = pause_seconds

    def run(self, seed: int, seconds: float) -> None:
        with log_folder(seed) as folder, ExitStack() as cleanup:
            kafka = cleanup.enter_context(logged_server(Kafka(), folder))
            writer, halt = Writer(kafka, seed, growing=False), threading.Event()
            self._start(kafka, writer.topic, folder, cleanup)
            run_together(
                [partial(self._use, halt, time.monotonic() + seconds)],
                [partial(writer.run, halt, _BURST_PAUSE_SECONDS)],
                halt,
            )
            self.counts["records"] = writer.ledger.sent
            expected = writer.ledger.expected() | model(clients.pushed(self.counts["steps"]))
            for sidecar in self._queried:
                clients.push(sidecar.process, self.counts["steps"])
                sidecar.process.ask("wait")
                compare(sidecar.name, sidecar.process.graph(), expected)

    def _start(self, kafka: Kafka, topic: Topic, folder: Path, cleanup: ExitStack) -> None:
        def sidecar(name: str, group: str, *flags: str) -> SidecarProgram:
            common = [*topic.flags, "--group", group, "--push", "--http", ":0", *SHORT_SESSION]
            return SidecarProgram(folder / name, [*common, *flags])

        onward = Topic(kafka)
        onward.create()
        self._store = StoreProgram(folder / "store", [GRAPHSINK, "serve-store", "--shared"])
        self._peer = sidecar("peer", "shared", "--store", self._store.address)
        self._queried = [
            sidecar("built-in", "built-in"),
            sidecar("shared", "shared", "--store", self._store.address),
        ]
        self._long_lived = [
            *self._queried,
            sidecar("topic", "topic", "--store", f"topic:{onward.name}"),
        ]
        programs: list[Program[Any]] = [self._store, self._peer, *self._long_lived]
        for program in programs:
            cleanup.callback(program.close)
            program.start()

    def _use(self, halt: threading.Event, until: float) -> None:
        upsets = itertools.cycle(
            [
                ("store restarts", self._restart_store),
                ("rebalances", self._peer.stop),
                ("rebalances", self._peer.start),
            ]
        )
        # Each quarter needs a sample.
        while time.monotonic() < until or self.counts["steps"] < 4:
            self.counts["steps"] += 1
            self._step()
            if self.counts["steps"] % self._steps_between_upsets == 0:
                name, upset = next(upsets)
                upset()
                self.counts[name] += 1
            if halt.wait(self._pause_seconds):
                return

    def _step(self) -> None:
        for sidecar in self._long_lived:
            self.samples[sidecar.name].append(Footprint.of(sidecar.process.pid))
            clients.push(sidecar.process, self.counts["steps"])
            if sidecar in self._queried:
                clients.query(sidecar.process)
            clients.monitor(sidecar.process)
            clients.hang_up(sidecar.process)

    def _restart_store(self) -> None:
        self._store.kill()
        self._store.start()
