"""One seed: faults under traffic and observation, and then every store against the model."""

import threading
from collections import Counter
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial

from chaos.faults import Fault, Striker, outages
from chaos.observer import Observer
from chaos.sinks import Arrangement, Sink, Stage
from chaos.workers import log_folder, logged_server, run_together
from chaos.writer import Writer
from harness.kafka import Kafka
from integration.support.model import Graph, exported
from integration.support.programs import graphsink
from integration.support.waiting import wait_until

_SECONDS_A_ROUND = 15
_BURST_PAUSE_SECONDS = 0.2
# So that every store has been through its slow first batches before the faults begin.
_FIRST_WRITES = 10


@dataclass
class Tally:
    # By victim and kind.
    faults: Counter[tuple[str, str]] = field(default_factory=Counter)
    # By sink and kind of progress.
    checks: Counter[tuple[str, str]] = field(default_factory=Counter)
    records: Counter[str] = field(default_factory=Counter)
    compacted_away: int = 0


def run_trial(
    seed: int, arrangements: Mapping[str, Arrangement], rounds: int, tally: Tally
) -> None:
    """Adds to `tally`, or raises AssertionError."""
    with log_folder(seed) as folder, ExitStack() as cleanup:
        kafka = cleanup.enter_context(logged_server(Kafka(), folder))
        writer = Writer(kafka, seed, growing=True)
        stage = Stage(kafka, writer, folder, rounds, cleanup)
        sinks = [Sink(name, stage) for name in arrangements]
        for sink in sinks:
            arrangements[sink.name](sink)
        for _ in range(_FIRST_WRITES):
            writer.write()
        for sink in sinks:
            _await_catching_up(sink)

        _strike(seed, stage, sinks, tally)
        compacted_away = writer.ledger.sent - len(writer.topic.records())
        assert compacted_away > 0, "the log was not compacted while the faults struck"
        tally.compacted_away += compacted_away
        tally.records += writer.counts

        for sink in sinks:
            _check_outcome(sink)
        writer.topic.compact()
        flags = ["--once", "--listen", f"unix:{folder}/rebuild.sock", "--export", "-"]
        rebuilt = exported(graphsink("run", *writer.topic.flags, *flags).stdout)
        compare("a store rebuilt from the compacted log", rebuilt, writer.ledger.expected())


def compare(name: str, held: Graph, expected: Graph) -> None:
    wrong = sorted(id for id in held.keys() | expected.keys() if held.get(id) != expected.get(id))
    assert not wrong, (
        f"{name} differs from the model in {len(wrong)} of {len(expected)} elements; "
        f"it has {held.get(wrong[0])} for {expected.get(wrong[0])}"
    )


def _strike(seed: int, stage: Stage, sinks: list[Sink], tally: Tally) -> None:
    writer, halt = stage.writer, threading.Event()
    growth = Fault("broker", "partition added", lambda _: writer.add_partition())
    striker = Striker(seed, writer, stage.folder / "faults.log", halt)
    seconds = stage.rounds * _SECONDS_A_ROUND
    observers = [sink.observer() for sink in sinks]

    def afflict(name: str, faults: list[Fault], observer: Observer) -> None:
        striker.run(name, faults, seconds)
        # The traffic goes on until the recovery from the last fault has been observed too.
        observer.await_checks(halt)

    broker_faults = [*outages("broker", stage.kafka), *[growth] * stage.rounds]
    run_together(
        [
            partial(striker.run, "broker", broker_faults, seconds),
            *(
                partial(afflict, f"{sink.name} {number}", faults, observer)
                for sink, observer in zip(sinks, observers, strict=True)
                for number, faults in enumerate(sink.faults)
            ),
        ],
        [
            partial(writer.run, halt, _BURST_PAUSE_SECONDS),
            *(partial(each.run, halt, partial(writer.await_burst, 1)) for each in observers),
        ],
        halt,
    )
    tally.faults += striker.counts
    for observer in observers:
        for kind in observer.claims:
            tally.checks[observer.name, kind] += observer.counts[kind]


def _await_catching_up(sink: Sink) -> None:
    ends = sink.stage.writer.topic.ends()
    for sidecar in sink.sidecars:
        sidecar.await_positions(ends)


def _check_outcome(sink: Sink) -> None:
    # A sidecar that says it has caught up gets no more time to put the store right.
    _await_catching_up(sink)
    compare(sink.name, sink.graph(), sink.stage.writer.ledger.expected())
    for store in sink.stores:
        store.check_alive()
    topic = sink.stage.writer.topic
    ends = topic.ends()
    wait_until(
        lambda: [offset or 0 for offset in topic.committed(sink.group)] == ends,
        lambda: f"{sink.name}: the group's offsets are {topic.committed(sink.group)}, not {ends}",
    )
