"""Reads progress and data from things that may be down or frozen.

A Kafka client that got no answer is replaced, since it may never recover from a broker's restart.
"""

import json
import random
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import grpc
from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from chaos.ledger import Progress, Versions
from integration.support.deltas import Delta, key
from integration.support.model import Graph, model
from integration.support.protos import (
    connect,
    reader_grpc,
    reader_pb,
    sink_grpc,
    sink_pb,
    store_grpc,
    store_pb,
)

# What a reading raises when it gets no answer.
NO_ANSWER = (grpc.RpcError, KafkaException, TimeoutError)

_TIMEOUT_SECONDS = 3


def positions(sidecar: str) -> Progress:
    return {p.partition: p.position for p in _sink_status(sidecar).partitions}


def checkpoints(store: str) -> Progress:
    with connect(store) as channel:
        request = store_pb.GraphStoreStatusRequest()
        report = store_grpc.GraphStoreStub(channel).Status(request, timeout=_TIMEOUT_SECONDS)
    return _checkpoints(report)


def built_in_checkpoints(sidecar: str) -> Progress:
    return _checkpoints(_sink_status(sidecar).store.report)


def versions(reader: str) -> Versions:
    held: dict[str, int] = {}
    with connect(reader) as channel:
        request = reader_pb.ScanRequest(include_deleted=True)
        for page in reader_grpc.GraphReaderStub(channel).Scan(request, timeout=_TIMEOUT_SECONDS):
            held |= {f"node:{node.id}": node.version for node in page.nodes}
            held |= {f"edge:{edge.id}": edge.version for edge in page.edges}
    return held


def of_any[T](read: Callable[[str], T], programs: Sequence[Any]) -> Callable[[], T]:
    """Asks one of the programs each time, at the address that it has then."""
    return lambda: read(random.choice(programs).address)


class GroupOffsets:
    def __init__(self, brokers: str, topic: str, group: str) -> None:
        self._topic = topic
        self._new_consumer = partial(_consumer, brokers, group)
        self._consumer = self._new_consumer()

    def __call__(self) -> Progress:
        try:
            return self._read()
        except NO_ANSWER:
            self.close()
            self._consumer = self._new_consumer()
            raise

    def close(self) -> None:
        self._consumer.close()

    def _read(self) -> Progress:
        topic = self._consumer.list_topics(self._topic, _TIMEOUT_SECONDS).topics[self._topic]
        partitions = [TopicPartition(self._topic, number) for number in topic.partitions]
        committed = self._consumer.committed(partitions, _TIMEOUT_SECONDS)
        return {p.partition: p.offset for p in committed if p.offset >= 0}


class PublishedTopic:
    """What a reader of committed records finds in a topic of one partition that is a store."""

    def __init__(self, brokers: str, topic: str) -> None:
        self._brokers = brokers
        self._topic = topic
        self._read_to = 0
        self._deltas: dict[str, Delta] = {}
        self._open()

    def versions(self) -> Versions:
        return {key(delta): delta["version"] for delta in self._read()}

    def graph(self) -> Graph:
        return model(self._read())

    def close(self) -> None:
        self._consumer.close()
        self._uncommitted.close()

    def _open(self) -> None:
        self._consumer = _consumer(self._brokers, "observer")
        self._consumer.assign([TopicPartition(self._topic, 0, self._read_to)])
        # Only this one learns of an end that is past an open transaction.
        self._uncommitted = _consumer(self._brokers, "observer", "read_uncommitted")

    def _read(self) -> Iterable[Delta]:
        try:
            self._read_to_end()
        except NO_ANSWER:
            self.close()
            self._open()
            raise
        return self._deltas.values()

    def _read_to_end(self) -> None:
        # A transaction's offsets can show a moment before its records do.
        partition = TopicPartition(self._topic, 0)
        _, end = self._uncommitted.get_watermark_offsets(partition, _TIMEOUT_SECONDS)
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while self._read_to < end:
            if time.monotonic() > deadline:
                raise TimeoutError(f"committed records end at {self._read_to}, the log at {end}")
            if (message := self._consumer.poll(0.1)) is not None:
                self._take(message)

    def _take(self, message: Any) -> None:
        if error := message.error():
            if error.code() != KafkaError._PARTITION_EOF:
                raise KafkaException(error)
            self._read_to = message.offset()
            return
        delta = json.loads(message.value())
        before = self._deltas.get(key(delta))
        assert not before or before["version"] < delta["version"], f"{delta} follows {before}"
        self._deltas[key(delta)] = delta
        self._read_to = message.offset() + 1


def _sink_status(sidecar: str) -> Any:
    with connect(sidecar) as channel:
        request = sink_pb.SinkStatusRequest()
        return sink_grpc.SinkStub(channel).Status(request, timeout=_TIMEOUT_SECONDS)


def _checkpoints(report: Any) -> Progress:
    return {saved.key.partition: saved.position for saved in report.checkpoints}


def _consumer(brokers: str, group: str, isolation: str = "read_committed") -> Consumer:
    return Consumer(
        {
            "bootstrap.servers": brokers,
            "group.id": group,
            "isolation.level": isolation,
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "enable.metrics.push": False,
            "reconnect.backoff.max.ms": 500,
            "fetch.wait.max.ms": 100,
            "log_level": 0,
        }
    )
