"""Two producers that are as untidy as a writer may be without breaking a compacted topic."""

import itertools
import json
import random
import threading
import zlib
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from confluent_kafka import KafkaException, Producer

from chaos.ledger import Entry, Ledger
from harness.kafka import Kafka
from integration.support.deltas import Delta, history, key, node
from integration.support.topic import Topic

_FIRST_PARTITIONS = 3
_COMPACTING = {"cleanup.policy": "compact", "segment.ms": "3000", "min.cleanable.dirty.ratio": "0"}
_LONGEST_OUTAGE_SECONDS = 300
# So that no later delta hides an aborted one that a store took.
_ABORTED_VERSION = 1 << 60
_PRODUCER = {
    "enable.idempotence": True,
    "message.timeout.ms": _LONGEST_OUTAGE_SECONDS * 1000,
    "reconnect.backoff.max.ms": 500,
    "compression.type": "lz4",
    "log_level": 0,
}


class Writer:
    """It creates a topic that the broker keeps compacting.

    Most deltas rewrite about 800 elements. With `growing`, some make an element that is never
    written again, so that nothing hides its loss.
    """

    def __init__(self, kafka: Kafka, seed: int, *, growing: bool) -> None:
        self.topic = Topic(kafka)
        kafka.topics.create(self.topic.name, _FIRST_PARTITIONS, _COMPACTING)
        self.ledger = Ledger()
        self.counts: Counter[str] = Counter()
        self._growing = growing
        self._random = random.Random(seed)
        self._templates = history(3200, seed)
        self._versions = itertools.count(1)
        self._partitions = _FIRST_PARTITIONS
        # Where each key's newest delta was last sent.
        self._homes: dict[str, int] = {}
        self._errors: list[object] = []
        self._burst_sent = threading.Condition()
        self._plain = self.topic.producer(_PRODUCER)
        transactions = {
            "transactional.id": self.topic.name,
            "transaction.timeout.ms": _PRODUCER["message.timeout.ms"],
        }
        self._transactional = self.topic.producer(_PRODUCER | transactions)
        _persist(self._transactional.init_transactions)

    def run(self, halt: threading.Event, pause_seconds: float) -> None:
        while not halt.wait(self._random.uniform(0, 2 * pause_seconds)):
            self.write()

    def write(self) -> None:
        if self._random.random() < 0.3:
            self._transaction(commit=self._random.random() < 0.5)
        else:
            self._burst(self._plain)
        with self._burst_sent:
            self._burst_sent.notify_all()

    def await_burst(self, timeout_seconds: float) -> None:
        """Returns when records have just become readable, and are on their way to the stores."""
        with self._burst_sent:
            self._burst_sent.wait(timeout_seconds)

    def add_partition(self) -> None:
        """Most keys then move, and leave their older records behind."""
        self.topic.grow(self._partitions + 1)
        for producer in (self._plain, self._transactional):
            producer.list_topics(self.topic.name, _LONGEST_OUTAGE_SECONDS)
        self._partitions += 1

    def _transaction(self, commit: bool) -> None:
        producer = self._transactional
        producer.begin_transaction()
        if commit:
            self._burst(producer)
        else:
            for template in self._random.sample(self._templates, 10):
                delta = {**template, "version": _ABORTED_VERSION}
                self._produce(producer, key(delta), json.dumps(delta), self._partition(key(delta)))
                self.counts["aborted"] += 1
            self._flush(producer)
        # These wait behind the open transaction. Without them, its marker ends the log.
        if self._random.random() < 0.5:
            self._burst(self._plain)
        _persist(producer.commit_transaction if commit else producer.abort_transaction)

    def _burst(self, producer: Producer) -> None:
        for _ in range(self._random.choice([1, 5, 10, 20, 20, 40, 150])):
            self._send_next(producer)
        self._flush(producer)

    def _send_next(self, producer: Producer) -> None:
        template, chance = self._random.choice(self._templates), self._random.random()
        newest = self.ledger.newest(key(template))
        if newest and chance < 0.1:
            self._send_newest(producer, newest, "repeated")
        elif newest and chance < 0.2:
            older = {**template, "version": self._random.randrange(newest["version"])}
            self._send_stray(producer, newest, older, "out of order")
        elif newest and chance < 0.25:
            self._send_stray(producer, newest, None, "empty")
        else:
            version = next(self._versions)
            if self._growing and chance > 0.92:
                template = node(f"once{version}", version, "Once")
            kind = "tombstones" if template["kind"] == "tombstone" else "updates"
            self._send_newest(producer, {**template, "version": version}, kind)

    def _send_newest(self, producer: Producer, delta: Delta, kind: str) -> None:
        partition = self._homes[key(delta)] = self._partition(key(delta))
        self._send(producer, key(delta), delta, partition, kind)

    def _send_stray(
        self, producer: Producer, newest: Delta, stray: Delta | None, kind: str
    ) -> None:
        partition = self._random.randrange(self._partitions)
        self._send(producer, key(newest), stray, partition, kind)
        # Compaction would keep the stray one in its place.
        if partition == self._homes[key(newest)]:
            self._send_newest(producer, newest, "repeated")

    def _send(
        self, producer: Producer, record_key: str, delta: Delta | None, partition: int, kind: str
    ) -> None:
        self.counts[kind] += 1
        value = json.dumps(delta) if delta else self._random.choice([None, ""])
        entry = self.ledger.note(record_key, delta, partition)
        self._produce(producer, record_key, value, partition, entry)

    def _produce(
        self,
        producer: Producer,
        record_key: str,
        value: str | None,
        partition: int,
        entry: Entry | None = None,
    ) -> None:
        delivered = partial(self._on_delivery, entry)
        producer.produce(self.topic.name, value, record_key, partition, on_delivery=delivered)

    def _on_delivery(self, entry: Entry | None, error: object, message: Any) -> None:
        if error:
            self._errors.append(error)
        elif entry:
            entry.offset = message.offset()

    def _flush(self, producer: Producer) -> None:
        assert producer.flush(_LONGEST_OUTAGE_SECONDS) == 0, "the writer's records were not taken"
        assert not self._errors, f"the writer failed: {self._errors[0]}"

    def _partition(self, record_key: str) -> int:
        return zlib.crc32(record_key.encode()) % self._partitions


def _persist(step: Callable[[float], None]) -> None:
    """Takes a transaction's step through a broker's outage."""
    for _ in range(_LONGEST_OUTAGE_SECONDS - 1):
        try:
            return step(1)
        except KafkaException as error:
            if not error.args[0].retriable():
                raise
    return step(1)
