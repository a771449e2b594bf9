"""The things that are timed: graphsink in each arrangement, and the baselines."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks import programs
from harness import maven


@dataclass(frozen=True)
class Setup:
    """What one run is given."""

    brokers: str
    topic: str
    # Empty, and deleted after the run.
    folder: Path
    # Where to write the graph after the clock has stopped, if it is wanted.
    export: Path | None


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


def _sidecar(setup: Setup, *options: str) -> list[str]:
    return [
        *(programs.built(programs.GRAPHSINK), "run", "--once"),
        *("--brokers", setup.brokers, "--topic", setup.topic),
        *("--listen", f"unix:{setup.folder}/sink.sock"),
        *(("--export", str(setup.export)) if setup.export else ()),
        *options,
    ]


def _with_store(setup: Setup, program: Path, *options: str) -> Commands:
    """The store's address is its last argument."""
    address = f"unix:{setup.folder}/store.sock"
    store = [programs.built(program), *options, address]
    return Commands(_sidecar(setup, "--store", address), store)


def _java(setup: Setup) -> Commands:
    class_path = maven.class_path("java-sink", Path(__file__).with_name("java_sink"))
    return Commands(
        [
            *("java", "-XX:+UseParallelGC", "-Xms6g", "-Xmx6g"),
            *(
                "--enable-native-access=ALL-UNNAMED",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            ),
            *("-cp", class_path, "graphsink.bench.Sink", setup.brokers, setup.topic),
            *([str(setup.export)] if setup.export else []),
        ]
    )


def _read_loop(setup: Setup) -> Commands:
    return Commands([programs.built(programs.READ_LOOP), setup.brokers, setup.topic])


JAVA = Side("Java in process", _java)
READ_LOOP = Side("read loop", _read_loop, keeps_graph=False)

BUILT_IN = Side("built in", lambda setup: Commands(_sidecar(setup)))
REMOTE = Side(
    "remote", lambda setup: _with_store(setup, programs.GRAPHSINK, "serve-store", "--listen")
)
SIDECAR_ALONE = Side(
    "sidecar alone", lambda setup: _with_store(setup, programs.NULL_STORE), keeps_graph=False
)
