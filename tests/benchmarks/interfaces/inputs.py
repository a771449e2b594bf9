"""The deltas that are timed: carts, around a few elements whose answers are known."""

import io
import re
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from benchmarks import programs
from benchmarks.workloads import PARTITIONS
from harness.topics import Topics
from integration.support.deltas import edge, lines, node
from integration.support.programs import graphsink
from integration.support.rig import Rig

LEAF_EDGES = 10
# The node "leaf" keeps its few edges, however large the graph.
LEAF = [
    node("leaf", 1, "Leaf", colour="green"),
    *(edge(f"vein:{i}", "leaf", "VEIN", f"tip:{i}") for i in range(LEAF_EDGES)),
]
# The input's last delta.
LAST = node("last")


@dataclass(frozen=True)
class Input:
    deltas: int
    file: Path
    brokers: str
    # It has the file's deltas.
    topic: str
    # The built-in store's export, its digest, and how many elements it has.
    export: Path
    graph: str
    elements: int

    @property
    def topic_flags(self) -> list[str]:
        return ["--brokers", self.brokers, "--topic", self.topic]


@contextmanager
def quiet_rig() -> Iterator[Rig]:
    """Prints its processes' logs only after a failure."""
    with ExitStack() as cleanup:
        yield Rig(cleanup)
        with redirect_stdout(io.StringIO()):
            cleanup.close()


@contextmanager
def topic_name(brokers: str) -> Iterator[str]:
    """A name that no topic has. The topic is deleted on leaving."""
    name, topics = f"bench-interfaces-{uuid.uuid4().hex[:12]}", Topics(brokers)
    try:
        yield name
    finally:
        if name in topics.names():
            topics.delete(name)


@contextmanager
def new_topic(brokers: str) -> Iterator[str]:
    with topic_name(brokers) as name:
        Topics(brokers).create(name, PARTITIONS, {"cleanup.policy": "compact"})
        yield name


@contextmanager
def new_input(deltas: int, brokers: str) -> Iterator[Input]:
    """A fifth of the deltas are edges of the node "hub", of which one has the type RARE."""
    spokes = [edge(f"spoke:{i}", "hub", "SPOKE", f"rim:{i}") for i in range(deltas // 5)]
    spokes[len(spokes) // 2]["type"] = "RARE"
    known = [*LEAF, *spokes, LAST]
    with quiet_rig() as rig, new_topic(brokers) as topic:
        file, export = rig.path(), rig.path()
        programs.run(programs.LOAD_WORKLOAD, f"--deltas={deltas - len(known)}", f"--file={file}")
        with file.open("a") as carts:
            carts.write(lines(known))
        graphsink("publish", file, "--brokers", brokers, "--topic", topic)
        rig.once("--file", file, "--export", export)
        elements = export.read_bytes().count(b"\n")
        yield Input(deltas, file, brokers, topic, export, digest(export), elements)


def digest(export: Path) -> str:
    return programs.run(programs.GRAPH_DIGEST, str(export))


def handled(log: str) -> int:
    """How many deltas a sidecar says that it was done with."""
    done = re.search(r"done: (\d+) applied, (\d+) stale", log)
    return int(done[1]) + int(done[2]) if done else 0
