"""The baseline: a sink inside a Python service, which reads a topic into dicts.

Usage: baseline.py BROKERS TOPIC [EXPORT_FILE], or baseline.py --latency BROKERS TOPIC
"""

import gc
import sys
from collections.abc import Iterable
from pathlib import Path

import orjson
from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)
from delta_reader import EdgeKey, State, read
from latencies import Latencies

PLACEHOLDER: State = (-1, False, (), {})


class Sink:
    def __init__(self, brokers: str, topic: str) -> None:
        self.nodes: dict[str, State] = {}
        self.edges: dict[EdgeKey, State] = {}
        self.applied = self.stale = self.passed_over = 0
        self.consumer = Consumer(
            {
                "bootstrap.servers": brokers,
                "group.id": "python-baseline",
                "enable.auto.commit": False,
                "enable.metrics.push": False,
                "enable.partition.eof": True,
                "isolation.level": "read_committed",
                "check.crcs": True,
                "fetch.queue.backoff.ms": 5,
                "fetch.wait.max.ms": 25,
            }
        )
        self.unfinished = set(self.consumer.list_topics(topic, 30).topics[topic].partitions)
        if not self.unfinished:
            sys.exit(f"there is no topic {topic}")
        self.consumer.assign([TopicPartition(topic, p, OFFSET_BEGINNING) for p in self.unfinished])

    def read_to_end(self) -> None:
        while self.unfinished:
            self.handle(self.consumer.consume(1000, 0.01))

    def follow(self, latencies: Latencies) -> None:
        # `consume` would wait for its batch to fill.
        while True:
            if (message := self.consumer.poll(1)) is not None:
                self.handle((message,), latencies)

    def handle(self, messages: Iterable[Message], latencies: Latencies | None = None) -> None:
        nodes, edges = self.nodes, self.edges
        applied = stale = 0
        for message in messages:
            if (error := message.error()) is not None:
                if error.code() != KafkaError._PARTITION_EOF:
                    raise KafkaException(error)
                self.unfinished.discard(message.partition())
                continue
            if not (value := message.value()):
                self.passed_over += 1
                continue
            key, state = read(message.key(), value)
            if isinstance(key, str):
                old = nodes.get(key)
                if newer := old is None or state[0] > old[0]:
                    nodes[key] = state
            else:
                old = edges.get(key)
                if old is None:
                    nodes.setdefault(key[2], PLACEHOLDER)
                    nodes.setdefault(key[3], PLACEHOLDER)
                if newer := old is None or state[0] > old[0]:
                    edges[key] = state
            if newer:
                applied += 1
            else:
                stale += 1
            if latencies:
                latencies.applied(key, state[0])
        self.applied += applied
        self.stale += stale

    def export(self, path: Path) -> None:
        """In the JSON Lines format of `graphsink export`."""
        with path.open("wb") as file:

            def write(element: str, id: str, state: State, fields: dict[str, object]) -> None:
                head = {"element": element, "id": id, "version": state[0], "deleted": state[1]}
                file.write(orjson.dumps({**head, **fields, "properties": state[3]}) + b"\n")

            for id, state in self.nodes.items():
                write("node", id, state, {"labels": sorted(set(state[2]))})
            for (id, kind, start, end), state in self.edges.items():
                write("edge", id, state, {"type": kind, "from": start, "to": end})


def main() -> None:
    gc.disable()
    match sys.argv[1:]:
        case ["--latency", brokers, topic]:
            sink = Sink(brokers, topic)
            sink.read_to_end()
            print("ready", file=sys.stderr)
            sink.follow(Latencies())
        case [brokers, topic, *export] if len(export) <= 1:
            sink = Sink(brokers, topic)
            sink.read_to_end()
            counts = f"{sink.applied} applied, {sink.stale} stale, {sink.passed_over} passed over"
            print(f"done: {counts}", file=sys.stderr)
            if export:
                sink.export(Path(export[0]))
            sink.consumer.close()
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
