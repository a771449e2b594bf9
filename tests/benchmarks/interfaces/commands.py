"""Each command, from the start of its process to its end."""

import json
import statistics
import subprocess
from collections.abc import Callable, Iterator

from benchmarks.interfaces.clients import connected
from benchmarks.interfaces.figure import Reading
from benchmarks.interfaces.inputs import (
    LEAF_EDGES,
    Input,
    digest,
    handled,
    new_topic,
    quiet_rig,
    topic_name,
)
from benchmarks.interfaces.stopwatch import Stopwatch, expect, timed
from benchmarks.workloads import PARTITIONS
from harness.topics import Topics
from integration.support.programs import GRAPHSINK, Result, graphsink
from integration.support.protos import sink_pb
from integration.support.rig import Rig
from integration.support.sidecar import Sidecar


def time_commands(watch: Stopwatch, input: Input) -> Iterator[Reading]:
    with quiet_rig() as rig:
        yield from _on_files(watch, input, rig)
        yield from _on_topics(watch, input, rig)
        sidecar = rig.sidecar(*input.topic_flags)
        sidecar.in_state("CAUGHT_UP")
        yield from _on_a_sidecar(watch, input, rig, sidecar)
        sidecar.stop()
        store = rig.address()
        rig.serve_store(store)
        rig.once(*input.topic_flags, "--store", store)
        yield _command(
            watch, "conformance", " 0 failed", "conformance", "--allow-data", "--store", store
        )
    yield from _skips(watch, input)


def _command(watch: Stopwatch, name: str, says: str, *arguments: object) -> Reading:
    """For a command that exits with 0, and prints something that shows its work."""

    def said(result: Result) -> str:
        printed = result.stdout + result.stderr
        return says if says in printed else printed

    return Reading(name, watch.median(lambda: graphsink(*arguments), says, said))


def _handled(result: Result) -> int:
    return handled(result.stderr)


def _on_files(watch: Stopwatch, input: Input, rig: Rig) -> Iterator[Reading]:
    def piped() -> Result:
        script = 'cat "$1" | "$0" run --once --file - --listen "$2"'
        command = ["sh", "-c", script, str(GRAPHSINK), str(input.file), rig.address()]
        return subprocess.run(command, capture_output=True, text=True, check=True)

    yield _command(watch, "--version", "graphsink ", "--version")
    yield _command(watch, "validate", f"{input.deltas} deltas", "validate", input.file)
    from_file = watch.median(lambda: rig.once("--file", input.file), input.deltas, _handled)
    yield Reading("run --file", from_file)
    yield Reading("run --file -", watch.median(piped, input.deltas, _handled))


def _on_topics(watch: Stopwatch, input: Input, rig: Rig) -> Iterator[Reading]:
    brokers, topics = ["--brokers", input.brokers], Topics(input.brokers)

    def declare() -> float:
        with topic_name(input.brokers) as topic:

            def partitions(_: Result) -> int:
                topics.wait_for_leaders(topic)
                return len(topics.end_offsets(topic))

            flags = [topic, "--partitions", PARTITIONS, *brokers]
            return timed(lambda: graphsink("topic", "declare", *flags), PARTITIONS, partitions)

    def publish() -> float:
        with new_topic(input.brokers) as topic:
            return timed(
                lambda: graphsink("publish", input.file, *brokers, "--topic", topic),
                input.deltas,
                lambda _: sum(topics.end_offsets(topic)),
            )

    def publish_onward() -> float:
        with new_topic(input.brokers) as topic:
            export, flags = rig.path(), [*input.topic_flags, "--store", f"topic:{topic}"]
            elapsed = timed(lambda: rig.once(*flags), input.deltas, _handled)
            rig.once(*brokers, "--topic", topic, "--export", export)
            expect(digest(export), input.graph)
            return elapsed

    yield Reading("topic declare", watch.median_of(declare))
    yield Reading("publish", watch.median_of(publish))
    from_topic = watch.median(lambda: rig.once(*input.topic_flags), input.deltas, _handled)
    yield Reading("run --topic", from_topic)
    yield Reading("run --topic --store topic:", watch.median_of(publish_onward))
    audited = f"{input.deltas} records: 0 mistakes"
    yield _command(watch, "verify, an audit", audited, "verify", *input.topic_flags)


def _on_a_sidecar(watch: Stopwatch, input: Input, rig: Rig, sidecar: Sidecar) -> Iterator[Reading]:
    def ask(name: str, wanted: object, result: Callable[[str], object], *words: object) -> Reading:
        arguments = [*words, "--address", sidecar.address]
        elapsed = watch.median(lambda: graphsink(*arguments).stdout, wanted, result)
        return Reading(name, elapsed)

    def applied(text: str) -> int:
        counts = json.loads(text)["counts"]
        return int(counts["applied"]) + int(counts.get("stale", 0))

    def count(text: str) -> int:
        return text.count("\n")

    address, export = ["--address", sidecar.address], rig.path()
    yield _command(watch, "status", "caught up", "status", *address)
    yield ask("status --json", input.deltas, applied, "status", "--json")
    yield ask("wait", "", str, "wait")
    yield ask("wait --edge", "", str, "wait", "--edge", "vein:0", "--version", 1)
    yield ask("get", 1, count, "get", "leaf")
    yield ask("get, 100 edges", 100, count, "get", *(f"edge:spoke:{i}" for i in range(100)))
    yield ask("neighbors", 2 * LEAF_EDGES, count, "neighbors", "leaf")
    yield ask("neighbors of the hub", 2000, count, "neighbors", "hub")
    yield ask("export", input.graph, lambda _: digest(export), "export", export)
    same = f"{input.elements} elements in the store: 0 missing, 0 extra, 0 differing"
    yield _command(watch, "verify --address", same, "verify", *input.topic_flags, *address)
    for command, state in (("pause", "PAUSED"), ("resume", "CAUGHT_UP")):
        yield ask(command, f"{command}d\n", str, command)
        sidecar.in_state(state)


def _skips(watch: Stopwatch, input: Input) -> Iterator[Reading]:
    """The file ends with a bad line for each skip."""
    with quiet_rig() as rig:
        file = rig.file(input.file.read_bytes() + b"bad\n" * 2 * watch.runs)
        sidecar = rig.sidecar("--file", file)

        def held_at(offset: int) -> int:
            sidecar.wait_for(lambda s: s.partitions and s.partitions[0].failure.offset == offset)
            return offset

        def by_command(offset: int) -> float:
            return timed(
                lambda: sidecar.ask("skip", "--partition", 0, "--offset", offset),
                True,
                lambda result: result.stdout.startswith(f"skipped offset {offset}"),
            )

        with connected(sidecar) as client:

            def by_call(offset: int) -> float:
                request = sink_pb.SkipRequest(record={"offset": offset})
                return timed(lambda: client.sink.Skip(request), offset, lambda r: r.failure.offset)

            offsets = range(input.deltas, input.deltas + 2 * watch.runs)
            for name, skip, its in (
                ("skip", by_command, offsets[: watch.runs]),
                ("skip, as Sink.Skip", by_call, offsets[watch.runs :]),
            ):
                yield Reading(name, statistics.median(skip(held_at(offset)) for offset in its))
            expect(sidecar.in_state("CAUGHT_UP").counts.skipped, len(offsets))
