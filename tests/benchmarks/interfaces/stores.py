"""A store behind a sidecar: filling it while it is queried, and then each query at rest."""

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from benchmarks.interfaces.clients import Client, connected
from benchmarks.interfaces.figure import Reading
from benchmarks.interfaces.inputs import LEAF, LEAF_EDGES, Input, digest, quiet_rig
from benchmarks.interfaces.stopwatch import Stopwatch, expect, timed
from integration.support.deltas import lines
from integration.support.programs import GRAPHSINK
from integration.support.protos import reader_pb
from integration.support.rig import Rig
from integration.support.sidecar import Sidecar

# Between one client's queries. Without it the client would take a core from the flow.
_PAUSE_SECONDS = 0.002


@dataclass(frozen=True)
class Store:
    # For `graphsink run`. The built-in store needs none.
    flags: Sequence[object] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    # For a store that outlives its process.
    empty: Callable[[], None] = lambda: None


class _Query(NamedTuple):
    method: str
    request: Any
    # How many nodes and edges the answer has.
    sizes: tuple[int, int]

    def call(self, client: Client) -> Callable[[], Any]:
        return lambda: getattr(client.reader, self.method)(self.request)


def _get(sizes: tuple[int, int], **fields: Any) -> _Query:
    return _Query("Get", reader_pb.GetRequest(**fields), sizes)


def _neighbors(edges: int, **fields: Any) -> _Query:
    return _Query("Neighbors", reader_pb.NeighborsRequest(**fields), (edges, edges))


_NODE = _get((1, 0), node_ids=["leaf"])
_FEW_EDGES = _neighbors(LEAF_EDGES, node_id="leaf")
_QUERIES = {
    "Get a node": _NODE,
    "Get an edge of the hub": _get(
        (0, 1), edges=[{"id": "spoke:0", "type": "SPOKE", "from_id": "hub", "to_id": "rim:0"}]
    ),
    "Get an edge by its id alone": _get((0, 1), edges=[{"id": "spoke:0"}]),
    f"Neighbors, {LEAF_EDGES} edges": _FEW_EDGES,
    "Neighbors, 1,000 edges of the hub": _neighbors(1000, node_id="hub"),
    "Neighbors, the hub's one edge of a type": _neighbors(1, node_id="hub", types=["RARE"]),
}


def _sizes(answer: Any) -> tuple[int, int]:
    return len(answer.nodes), len(answer.edges)


@dataclass(frozen=True)
class _Sink:
    """A sidecar that reads its standard input, and has had LEAF."""

    rig: Rig
    sidecar: Sidecar
    client: Client

    def fill(self, input: Input) -> float:
        def pour() -> None:
            subprocess.run(["cat", input.file], stdout=self.sidecar.stdin, check=True)
            self.client.wait_for_lines(total)

        total = len(LEAF) + input.deltas
        return timed(pour, total, lambda _: self.client.handled())


@contextmanager
def _empty_sink(store: Store) -> Iterator[_Sink]:
    store.empty()
    with quiet_rig() as rig:
        sidecar = rig.sidecar("--file", "-", *store.flags, env=store.variables)
        with connected(sidecar) as client:
            sidecar.write(lines(LEAF))
            client.wait_for_lines(len(LEAF))
            yield _Sink(rig, sidecar, client)


def time_store(watch: Stopwatch, store: Store, input: Input) -> Iterator[Reading]:
    def fill_alone() -> float:
        with _empty_sink(store) as sink:
            return sink.fill(input)

    def fill_while_queried() -> tuple[float, list[float]]:
        with _empty_sink(store) as sink:
            return _fill_while_queried(sink, input)

    # These come first, so that a database's JVM is as warm for one flow as for the other.
    with _empty_sink(store) as sink:
        sink.fill(input)
        yield from _at_rest(watch, sink, input)
    yield Reading("the backlog", watch.median_of(fill_alone))
    flows = watch.repeat(fill_while_queried)
    queries = [query for _, its in flows for query in its]
    yield Reading("the backlog, while it is queried", statistics.median(ms for ms, _ in flows))
    yield Reading("a query meanwhile, the median", statistics.median(queries))
    yield Reading("a query meanwhile, the slowest", max(queries))


def _fill_while_queried(sink: _Sink, input: Input) -> tuple[float, list[float]]:
    def ask_both() -> list[float]:
        return [timed(q.call(sink.client), q.sizes, _sizes) for q in (_NODE, _FEW_EDGES)]

    ask_both()  # So that none of those that are timed is a JVM's first.
    with ThreadPoolExecutor(1) as pool:
        filled = pool.submit(sink.fill, input)
        queries = ask_both()
        while not filled.done():
            time.sleep(_PAUSE_SECONDS)
            queries += ask_both()
    return filled.result(), queries


def _at_rest(watch: Stopwatch, sink: _Sink, input: Input) -> Iterator[Reading]:
    def scan() -> list[tuple[int, int]]:
        pages = sink.client.reader.Scan(reader_pb.ScanRequest(labels=["Leaf"]))
        return [_sizes(page) for page in pages]

    first = timed(_FEW_EDGES.call(sink.client), _FEW_EDGES.sizes, _sizes)
    yield Reading("the first Neighbors after the backlog", first)
    for name, query in _QUERIES.items():
        query.call(sink.client)()  # A database plans it the first time.
        yield Reading(name, watch.median(query.call(sink.client), query.sizes, _sizes))
    yield Reading("Scan for one node's label", watch.median(scan, [(1, 0)], list))
    file = sink.rig.path()
    export = watch.median(
        lambda: sink.sidecar.ask("export", file), input.graph, lambda _: digest(file)
    )
    yield Reading("export, which is a whole Scan", export)


def time_tail(watch: Stopwatch, input: Input) -> Iterator[Reading]:
    """What `graphsink tail` costs the built-in store's flow, and how much of it is shown."""

    def fill_while_tailed() -> tuple[float, float]:
        with _empty_sink(Store()) as sink:
            tail = sink.rig.process(GRAPHSINK, "tail", "--address", sink.sidecar.address)
            tail.wait_until(lambda: tail.logged("watching"))
            elapsed = sink.fill(input)
            applied = sink.client.status().counts.applied - len(LEAF)
            sink.sidecar.stop()
            tail.exit_status()
            shown = tail.output().count('"applied"')
            expect(0 < shown <= applied, True)
            return elapsed, 100 * shown / applied

    elapsed, shown = map(statistics.median, zip(*watch.repeat(fill_while_tailed), strict=True))
    yield Reading("the backlog, while `tail` prints it", elapsed)
    yield Reading("the applied deltas that `tail` printed", shown, "%")
