"""The things that are timed: graphsink in each arrangement, and the baselines."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks import programs
from benchmarks.databases import in_environment
from harness import maven
from harness.database import DatabaseServer
from harness.paths import BUILD, ROOT


@dataclass(frozen=True)
class Setup:
    """What one run is given."""

    brokers: str
    topic: str
    # Empty, and deleted after the run.
    folder: Path
    # Where to write the graph after the clock has stopped, if it is wanted.
    export: Path | None = None
    # Follow the topic and record latencies, where a timed run stops at the topic's end.
    latency: bool = False
    # Emptied, for a side that writes to one.
    database: DatabaseServer | None = None

    @property
    def sidecar_address(self) -> str:
        return f"unix:{self.folder}/sink.sock"

    @property
    def store_address(self) -> str:
        return f"unix:{self.folder}/store.sock"


@dataclass(frozen=True)
class Commands:
    # Reads the topic, logs a line with `done: ` and counts that add up to the records, and exits.
    reader: list[str]
    # Starts with the reader, and is stopped after it.
    store: list[str] | None = None


@dataclass(frozen=True)
class Side:
    name: str
    commands: Callable[[Setup], Commands]
    keeps_graph: bool = True


@dataclass(frozen=True)
class SdkSides:
    baseline: Side
    # The SDK's in-memory graph.
    graph: Side
    # A store that reads every property as a typed value.
    typed: Side
    # The same graph, recording each delta's latency.
    latency: Side


def _sidecar(setup: Setup, *options: str) -> list[str]:
    return [
        *(programs.built(programs.GRAPHSINK), "run"),
        *(() if setup.latency else ("--once",)),
        *("--brokers", setup.brokers, "--topic", setup.topic, "--listen", setup.sidecar_address),
        *(("--export", str(setup.export)) if setup.export else ()),
        *options,
    ]


def _with_store(setup: Setup, program: Path, *options: str) -> Commands:
    store = ["env", f"GRAPHSINK_STORE={setup.store_address}", programs.built(program), *options]
    return Commands(_sidecar(setup, "--store", setup.store_address), store)


def _in_process(setup: Setup, *program: str) -> Commands:
    return Commands(
        [
            *program,
            *(["--latency"] if setup.latency else []),
            *(setup.brokers, setup.topic),
            *([str(setup.export)] if setup.export else []),
        ]
    )


def java(main_class: str, heap: str) -> list[str]:
    class_path = maven.class_path("java-sink", Path(__file__).with_name("java_sink"))
    return [
        *("java", "-XX:+UseParallelGC", f"-Xms{heap}", f"-Xmx{heap}"),
        *("--enable-native-access=ALL-UNNAMED", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"),
        *("-cp", class_path, f"graphsink.bench.{main_class}"),
    ]


def _database_baseline(name: str, design: str) -> Side:
    def commands(setup: Setup) -> Commands:
        assert setup.database is not None
        program = [*java("DatabaseSink", "1g"), design, setup.brokers, setup.topic]
        return Commands(in_environment(setup.database, *program))

    return Side(name, commands)


def _ready_store(setup: Setup) -> Commands:
    assert setup.database is not None
    commands = _with_store(setup, setup.database.store)
    assert commands.store is not None
    # A name of its own, so that it never waits for the group of an earlier run.
    reader = [*commands.reader, "--name", setup.folder.name]
    return Commands(reader, in_environment(setup.database, *commands.store))


def _read_loop(setup: Setup) -> Commands:
    return Commands([programs.built(programs.READ_LOOP), setup.brokers, setup.topic])


def _sdk(language: str, baseline: Side | None = None) -> SdkSides:
    title = language.title()

    def in_process(setup: Setup) -> Commands:
        return _in_process(setup, programs.built(BUILD / f"bench/{language}-baseline"))

    def store(name: str, program: str, *options: str, keeps_graph: bool = True) -> Side:
        return Side(name, lambda setup: _with_store(setup, BUILD / program, *options), keeps_graph)

    bench_store = f"bench/{language}-bench-store"
    return SdkSides(
        baseline=baseline or Side(f"{title} in process", in_process),
        graph=store(f"{title} SDK", f"bin/memory-store-{language}"),
        typed=store(f"{title} SDK, typed", bench_store, "typed", keeps_graph=False),
        latency=store(f"{title} SDK", bench_store, "latency"),
    )


JAVA = Side("Java in process", lambda setup: _in_process(setup, *java("Sink", "6g")))
READ_LOOP = Side("read loop", _read_loop, keeps_graph=False)

BUILT_IN = Side("built in", lambda setup: Commands(_sidecar(setup)))
REMOTE = Side(
    "remote",
    lambda setup: _with_store(
        setup, programs.GRAPHSINK, "serve-store", "--listen", setup.store_address
    ),
)
SIDECAR_ALONE = Side(
    "sidecar alone",
    lambda setup: _with_store(setup, programs.NULL_STORE, setup.store_address),
    keeps_graph=False,
)

_ENROLLMENTS = str(ROOT / "examples/enrollments/mapping.yaml")
MAPPING = Side("mapping", lambda setup: Commands(_sidecar(setup, "--mapping", _ENROLLMENTS)))
JAVA_BY_HAND = Side(
    "Java, mapping by hand", lambda setup: _in_process(setup, *java("EnrollmentSink", "6g"))
)

NEO4J_STORE = Side("Neo4j store", _ready_store)
GENERAL_CYPHER = _database_baseline("general Cypher in batches", "general")
SINGLE_CYPHER = _database_baseline("one delta a transaction", "single")
TAILORED_CYPHER = _database_baseline("Cypher for this workload", "tailored")
POSTGRES_STORE = Side("PostgreSQL store", _ready_store)
JDBC = _database_baseline("JDBC batch upserts", "jdbc")

SDKS = {"python": _sdk("python"), "go": _sdk("go"), "scala": _sdk("scala", baseline=JAVA)}
