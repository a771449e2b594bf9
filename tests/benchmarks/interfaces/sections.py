"""The groups of figures, and the sizes that each is timed at."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import grpc

from benchmarks import programs
from benchmarks.interfaces.bridge import time_bridge
from benchmarks.interfaces.calls import time_calls
from benchmarks.interfaces.commands import time_commands
from benchmarks.interfaces.figure import Figure, Reading, paired
from benchmarks.interfaces.inputs import Input, new_input
from benchmarks.interfaces.lifetime import time_lifetime
from benchmarks.interfaces.sdks import time_access, time_consumer
from benchmarks.interfaces.stopwatch import Stopwatch
from benchmarks.interfaces.stores import Store, time_store, time_tail
from benchmarks.programs import BenchmarkError, build_sdk, build_store
from benchmarks.sides import SDKS
from harness.database import DatabaseServer
from harness.neo4j import Neo4j
from harness.paths import BUILD, ROOT
from harness.postgres import Postgres

_SMALL_DELTAS = 10_000
# The large input of whatever is slower than the sidecar itself.
_MEDIUM_DELTAS = 100_000
_LARGE_DELTAS = 500_000
_BATCH_ROWS = (1000, 10_000)


@dataclass(frozen=True)
class _Bench:
    watch: Stopwatch
    small: Input
    medium: Input
    large: Input

    def compare(
        self, title: str, time: Callable[[Input], Iterable[Reading]], large: Input
    ) -> list[Figure]:
        group = f"{title}: {self.small.deltas:,} and {large.deltas:,} deltas"
        print(f"  {group}", flush=True)
        return paired(group, time(self.small), time(large))


def measure_interfaces(brokers: str, runs: int) -> list[Figure]:
    """Builds what it runs. Each figure is a median, of fewer runs if one takes over a second."""
    _build()
    with ExitStack() as stack:
        sizes = (_SMALL_DELTAS, _MEDIUM_DELTAS, _LARGE_DELTAS)
        try:
            inputs = [stack.enter_context(new_input(deltas, brokers)) for deltas in sizes]
            bench = _Bench(Stopwatch(runs), *inputs)
            return [figure for section in _SECTIONS for figure in section(bench)]
        except (AssertionError, grpc.RpcError) as error:  # The tests' helpers assert.
            raise BenchmarkError(f"A timing failed: {error}") from error


def _build() -> None:
    for sdk in SDKS:
        build_sdk(sdk)
    for database in ("neo4j", "postgres"):
        build_store(database)
    programs.run(ROOT / "bridges/nats/tasks", "build")


def _commands(bench: _Bench) -> list[Figure]:
    return bench.compare("Commands", partial(time_commands, bench.watch), bench.large)


def _calls(bench: _Bench) -> list[Figure]:
    return bench.compare("Sink and HTTP", partial(time_calls, bench.watch), bench.large)


def _built_in_store(bench: _Bench) -> list[Figure]:
    def time(input: Input) -> Iterator[Reading]:
        yield from time_store(bench.watch, Store(), input)
        yield from time_tail(bench.watch, input)

    return bench.compare("The built-in store", time, bench.large)


def _sdk_graph(sdk: str, bench: _Bench) -> list[Figure]:
    store = Store(["--", programs.built(BUILD / f"bin/memory-store-{sdk}")])
    time = partial(time_store, bench.watch, store)
    return bench.compare(f"{sdk.title()}'s Graph", time, bench.medium)


def _database(server: type[DatabaseServer], bench: _Bench) -> list[Figure]:
    with server() as database:
        store = Store(["--", programs.built(database.store)], database.variables(), database.reset)
        return bench.compare(database.name, partial(time_store, bench.watch, store), bench.medium)


def _access(bench: _Bench) -> list[Figure]:
    def time(rows: int) -> Iterator[Reading]:
        for sdk in SDKS:
            yield from time_access(bench.watch, sdk, bench.small.export, rows)

    few, many = _BATCH_ROWS
    group = f"A store's CPU time a delta: batches of {few:,} and {many:,}"
    print(f"  {group}", flush=True)
    return paired(group, time(few), time(many))


def _consumers(bench: _Bench) -> list[Figure]:
    def time(input: Input) -> Iterator[Reading]:
        for sdk in SDKS:
            yield from time_consumer(bench.watch, sdk, input)

    return bench.compare("A topic through a consumer", time, bench.medium)


def _bridge(bench: _Bench) -> list[Figure]:
    return bench.compare("The NATS bridge", partial(time_bridge, bench.watch), bench.medium)


def _lifetime(bench: _Bench) -> list[Figure]:
    return bench.compare("Start-up and idling", partial(time_lifetime, bench.watch), bench.large)


_SECTIONS: list[Callable[[_Bench], list[Figure]]] = [
    _commands,
    _calls,
    _built_in_store,
    *(partial(_sdk_graph, sdk) for sdk in SDKS),
    *(partial(_database, server) for server in (Neo4j, Postgres)),
    _access,
    _consumers,
    _bridge,
    _lifetime,
]
