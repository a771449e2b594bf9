"""The arrangements of sidecars and stores that users run, and the faults that each can suffer."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from chaos import readings
from chaos.fate import Fate
from chaos.faults import Fault, outages, restore, wipe
from chaos.ledger import Progress, Versions
from chaos.observer import CHECKPOINT, OFFSET, POSITION, Observer
from chaos.programs import PYTHON, ChildStore, Program, SidecarProgram, SqliteStore, StoreProgram
from chaos.workers import logged_server
from chaos.writer import Writer
from harness.database import DatabaseServer
from harness.kafka import Kafka
from harness.neo4j import Neo4j
from harness.paths import BUILD, ROOT
from harness.postgres import Postgres
from integration.support.model import Graph
from integration.support.programs import GRAPHSINK
from integration.support.ready_stores import delete
from integration.support.rig import SHORT_SESSION
from integration.support.topic import Topic

# A long freeze outlasts both.
_TIMEOUTS = ["--store-timeout", "5s", *SHORT_SESSION]


@dataclass
class Stage:
    """What one seed's sinks share."""

    kafka: Kafka
    writer: Writer
    folder: Path
    # How many times a sidecar or a store suffers each of its faults. A server's are slow: once.
    rounds: int
    cleanup: ExitStack


class Sink:
    """One store, with the sidecars that fill it from the stage's topic."""

    def __init__(self, name: str, stage: Stage) -> None:
        self.name = name
        self.stage = stage
        self.fate = Fate(stage.writer.ledger)
        self.sidecars: list[SidecarProgram] = []
        self.stores: list[StoreProgram] = []
        # The faults of one list strike in turn, and those of different lists overlap.
        self.faults: list[list[Fault]] = []
        self.group = f"{name}-{stage.writer.topic.name}"
        offsets = readings.GroupOffsets(stage.kafka.brokers, stage.writer.topic.name, self.group)
        self.offsets = stage.cleanup.enter_context(closing(offsets))
        # Small batches keep several under way.
        self.batch_rows = 50
        # How to read it, unless the arrangement says otherwise.
        self.checkpoints: Callable[[], Progress] | None
        self.checkpoints = readings.of_any(readings.checkpoints, self.stores)
        self.versions: Callable[[], Versions] = readings.of_any(readings.versions, self.stores)
        self.graph: Callable[[], Graph] = lambda: self.sidecars[0].process.graph()

    def stem(self, part: str) -> Path:
        return self.stage.folder / f"{self.name}-{part}"

    def add_sidecar(self, *arguments: object) -> SidecarProgram:
        own = ["--group", self.group, "--batch-rows", self.batch_rows]
        flags = [*self.stage.writer.topic.flags, *own, *_TIMEOUTS, *arguments]
        self.sidecars.append(SidecarProgram(self.stem(f"sidecar{len(self.sidecars)}"), flags))
        return self._start(self.sidecars[-1])

    def add_store(self, store: StoreProgram, *faults: Fault) -> None:
        """Starts it, and a sidecar for it."""
        self.stores.append(self._start(store))
        self.suffer(*faults)
        self.suffer(*outages("sidecar", self.add_sidecar("--store", store.address)))

    def suffer(self, *faults: Fault) -> None:
        self.faults.append(list(faults) * self.stage.rounds)

    def observer(self) -> Observer:
        claims = {
            CHECKPOINT: self.checkpoints,
            OFFSET: self.offsets,
            POSITION: readings.of_any(readings.positions, self.sidecars),
        }
        readable = {kind: read for kind, read in claims.items() if read}
        return Observer(self.name, self.stage.writer.ledger, self.fate, readable, self.versions)

    def _start[P: Program[Any]](self, program: P) -> P:
        self.stage.cleanup.callback(program.close)
        program.start()
        return program


def _built_in(sink: Sink) -> None:
    sink.suffer(*outages("sidecar", sink.add_sidecar(), holds=sink.fate, loses=sink.fate))
    sink.checkpoints = readings.of_any(readings.built_in_checkpoints, sink.sidecars)
    sink.versions = readings.of_any(readings.versions, sink.sidecars)


def _in_memory(command: Sequence[object], sink: Sink) -> None:
    store = StoreProgram(sink.stem("store"), command)
    sink.add_store(store, *outages("store", store, holds=sink.fate, loses=sink.fate))


def _started_by_its_sidecar(sink: Sink) -> None:
    address = f"unix:{sink.stem('store')}.sock"
    sidecar = sink.add_sidecar("--store", address, "--", BUILD / "bin" / "memory-store-python")
    sink.suffer(
        *outages("sidecar", sidecar, loses=sink.fate),
        *outages("store", ChildStore(sidecar, address), loses=sink.fate),
    )
    sink.checkpoints = partial(readings.checkpoints, address)
    sink.versions = partial(readings.versions, address)


def _sqlite(sink: Sink) -> None:
    store = SqliteStore(sink.stem("store"))
    losses = wipe("store", store.wipe, sink.fate), restore("store", store, sink.fate)
    sink.add_store(store, *outages("store", store, holds=sink.fate), *losses)


def _shared(new_server: Callable[[], DatabaseServer], sink: Sink) -> None:
    database = sink.stage.cleanup.enter_context(logged_server(new_server(), sink.stage.folder))
    sink.batch_rows = 500  # Or a database that has just started would never catch up.
    for number in range(2):
        store = StoreProgram(sink.stem(f"store{number}"), [database.store], database.variables())
        sink.add_store(store, *outages("store", store))
    deletions = itertools.cycle(["elements and checkpoints", "elements"])
    emptying = wipe("database", lambda: delete(database, next(deletions)), sink.fate)
    sink.faults.append(
        [
            *outages("database", database, holds=sink.fate),
            restore("database", database, sink.fate),
            *[emptying] * sink.stage.rounds,
        ]
    )


def _topic(sink: Sink) -> None:
    topic = Topic(sink.stage.kafka)
    topic.create()
    sink.suffer(*outages("sidecar", sink.add_sidecar("--store", f"topic:{topic.name}")))
    published = readings.PublishedTopic(sink.stage.kafka.brokers, topic.name)
    sink.stage.cleanup.callback(published.close)
    sink.checkpoints = None  # They are the group's offsets.
    sink.versions, sink.graph = published.versions, published.graph


type Arrangement = Callable[[Sink], None]

ARRANGEMENTS: dict[str, Arrangement] = {
    "built-in": _built_in,
    "serve-store": partial(_in_memory, [GRAPHSINK, "serve-store"]),
    "python": _started_by_its_sidecar,
    "sqlite": _sqlite,
    "postgres": partial(_shared, Postgres),
    "neo4j": partial(_shared, Neo4j),
    "topic": _topic,
}

WRONG_STORES: dict[str, Arrangement] = {
    "checkpoint-first": partial(
        _in_memory, [PYTHON, ROOT / "tests/integration/programs/wrong_store.py", "checkpoint-first"]
    )
}
