"""What an SDK costs a store that only looks at a batch, and a consumer that only answers."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import programs
from benchmarks.interfaces.figure import Reading
from benchmarks.interfaces.inputs import Input, handled, quiet_rig
from benchmarks.interfaces.stopwatch import Stopwatch, cpu_seconds, expect
from harness.paths import BUILD
from integration.support.protos import connect, store_grpc, store_pb
from integration.support.ready_stores import store_status

_ROWS_A_RUN = 300_000
# For a JVM to compile most of what it runs. What it compiles later is counted.
_WARM_UP_RUNS = 3


def _program(sdk: str) -> str:
    return programs.built(BUILD / f"bench/{sdk}-bench-store")


def time_access(watch: Stopwatch, sdk: str, export: Path, rows: int) -> Iterator[Reading]:
    """The store's whole CPU time, so receiving and decoding a batch count as reading it does."""
    request, weight = _batch(export, rows)
    calls = _ROWS_A_RUN // rows
    for way in ("columns", "rows"):
        seconds = _cost(watch, [_program(sdk), way], [request] * calls, weight * calls)
        yield Reading(f"{sdk.title()}, {way}", seconds / (calls * rows) * 1e9, "ns")


def _cost(watch: Stopwatch, command: list[str], requests: list[Any], weight: int) -> float:
    with quiet_rig() as rig:
        address = rig.address()
        store = rig.process(*command, env={"GRAPHSINK_STORE": address})
        store.wait_until(lambda: store_status(address))
        with connect(address) as channel:
            stub, runs = store_grpc.GraphStoreStub(channel), itertools.count(1)

            def run() -> float:
                before = cpu_seconds(store.pid)
                for request in requests:
                    stub.ApplyDelta(request)
                used = cpu_seconds(store.pid) - before
                expect(store_status(address).detail, str(next(runs) * weight))
                return used

            for _ in range(_WARM_UP_RUNS):
                run()
            return watch.median_of(run)


def _batch(export: Path, rows: int) -> tuple[Any, int]:
    """Half carts and half their lines, and the sum that a store must reach by reading them."""
    elements = [json.loads(line) for line in export.read_text().splitlines()]
    request, weight = store_pb.ApplyDeltaRequest(), 0
    nodes, edges = request.nodes.add(labels=["Cart"]), request.edges.add(type="CONTAINS")
    carts = itertools.cycle(e for e in elements if e.get("labels") == ["Cart"])
    cart_lines = itertools.cycle(e for e in elements if e.get("type") == "CONTAINS")
    for number in range(rows):
        group, element = (nodes, next(carts)) if number % 2 else (edges, next(cart_lines))
        # A batch has an element once.
        id, properties = f"{element['id']}.{number}", json.dumps(element["properties"])
        group.ids.append(id)
        group.versions.append(element["version"])
        group.properties.append(properties)
        weight += len(id) + element["version"] + len(properties)
        if group is edges:
            edges.from_ids.append(element["from"])
            edges.to_ids.append(element["to"])
            weight += len(element["from"]) + len(element["to"])
    return request, weight


def time_consumer(watch: Stopwatch, sdk: str, input: Input) -> Iterator[Reading]:
    """It makes a node of each record of the topic, and is running before the sidecar starts."""
    with quiet_rig() as rig:
        address = rig.address()
        consumer = rig.process(_program(sdk), "consumer", env={"GRAPHSINK_CONSUMER": address})
        consumer.wait_until(Path(address.removeprefix("unix:")).exists)
        elapsed = watch.median(
            lambda: rig.once(*input.topic_flags, "--consumer", address),
            input.deltas,
            lambda result: handled(result.stderr),
        )
        yield Reading(sdk.title(), elapsed)
