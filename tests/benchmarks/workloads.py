"""Loads a workload into a topic. workloads.cc defines their shapes."""

import os
from dataclasses import dataclass

from benchmarks import programs
from harness.topics import Topics

USUAL_DELTAS = {"carts": 4_000_000, "hot": 4_000_000, "hubs": 4_000_000, "wide": 100_000}
USUAL_EVENTS = 1_000_000
# The workloads of events, and how many deltas each event becomes.
_DELTAS_AN_EVENT = {"enrollments": 7}
# A database gets this many times fewer.
DATABASE_SHRINK = 10
COMPRESSIONS = ["none", "lz4"]
PARTITIONS = 8

# Compacted as a real topic is, but not for a year, so that every run reads the same records.
_TOPIC_CONFIG = {"cleanup.policy": "compact", "min.compaction.lag.ms": str(365 * 86_400_000)}


@dataclass(frozen=True)
class Workload:
    name: str
    deltas: int
    compression: str

    def __str__(self) -> str:
        return f"{self.name}, {self.deltas:,} deltas, compression {self.compression}"

    @property
    def topic(self) -> str:
        return f"bench-{self.name}-{self.deltas}-{self.compression}"

    @property
    def records(self) -> int:
        return self.deltas // _DELTAS_AN_EVENT.get(self.name, 1)


def events(name: str, count: int, compression: str) -> Workload:
    return Workload(name, count * _DELTAS_AN_EVENT[name], compression)


def load(workload: Workload, brokers: str) -> None:
    """Keeps a topic that is loaded already, and replaces one whose loading was cut short."""
    topics = Topics(brokers)
    if workload.topic in topics.names():
        if sum(topics.end_offsets(workload.topic)) == workload.records:
            return
        topics.delete(workload.topic)
    topics.create(workload.topic, PARTITIONS, _TOPIC_CONFIG)
    programs.run(
        programs.LOAD_WORKLOAD,
        f"--workload={workload.name}",
        f"--deltas={workload.records}",
        f"--compression={workload.compression}",
        f"--brokers={brokers}",
        f"--topic={workload.topic}",
    )
    os.sync()  # Or the kernel would write the log out during a timed run.
