"""One topic of the real broker, as a test writes, reads and damages it."""

import json
import uuid
from collections.abc import Iterable, Mapping
from typing import Any

from confluent_kafka import Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
)

from harness.kafka import MAX_MESSAGE_BYTES, Kafka
from integration.support.deltas import Delta, key
from integration.support.model import Graph, model
from integration.support.waiting import DEADLINE_SECONDS, wait_until

type Record = tuple[str | bytes | None, str | bytes | None]

_FILLER = b"filler"


class Topic:
    """It has a name of its own, and does not exist until it is created."""

    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka
        self._client: dict[str, Any] = {
            "bootstrap.servers": kafka.brokers,
            "enable.metrics.push": False,
            "log_level": 3,
        }
        self.name = f"t-{uuid.uuid4().hex[:12]}"
        self.flags = ["--brokers", kafka.brokers, "--topic", self.name]
        self.published: list[Delta] = []

    def create(self, partitions: int = 1, policy: str = "compact") -> None:
        self._kafka.topics.create(self.name, partitions, {"cleanup.policy": policy})

    def recreate(self) -> None:
        partitions = len(self.ends())
        self._kafka.topics.delete(self.name)
        self.create(partitions)
        self.published.clear()

    def expected(self) -> Graph:
        return model(self.published)

    def ends(self) -> list[int]:
        return self._kafka.topics.end_offsets(self.name)

    def producer(self, settings: Mapping[str, Any] | None = None) -> Producer:
        ours = {"message.max.bytes": MAX_MESSAGE_BYTES, "max.in.flight": 1, "linger.ms": 20}
        return Producer({**self._client, **ours, **(settings or {})})

    def publish(self, deltas: Iterable[Delta], partition: int = -1, codec: str = "none") -> None:
        """Writes good deltas, which expected() then includes."""
        deltas = list(deltas)
        self.send(((key(delta), json.dumps(delta)) for delta in deltas), partition, codec)
        self.published += deltas

    def send(self, records: Iterable[Record], partition: int = -1, codec: str = "none") -> None:
        """Writes any keys and values. Partition -1 is the key's."""
        errors: list[KafkaError] = []
        producer = self.producer(
            {
                "compression.type": codec,
                "queue.buffering.max.messages": 0,
                "delivery.report.only.error": True,
                "on_delivery": lambda error, _: errors.append(error),
            }
        )
        for record_key, value in records:
            producer.produce(self.name, value, record_key, partition)
        assert producer.flush(DEADLINE_SECONDS) == 0
        assert not errors, errors[0]

    def records(self) -> list[Any]:
        partitions = range(len(self.ends()))
        consumer = self._consumer("test-reader")
        consumer.assign([TopicPartition(self.name, number, 0) for number in partitions])
        records, unfinished = [], set(partitions)
        while unfinished:
            message = consumer.poll(DEADLINE_SECONDS)
            assert message is not None, f"partitions {unfinished} never ended"
            if error := message.error():
                assert error.code() == KafkaError._PARTITION_EOF, error
                unfinished -= {message.partition()}
            else:
                records.append(message)
        consumer.close()
        return records

    def committed(self, group: str) -> list[int | None]:
        consumer = self._consumer(group)
        partitions = [TopicPartition(self.name, number) for number in range(len(self.ends()))]
        offsets = [p.offset for p in consumer.committed(partitions, DEADLINE_SECONDS)]
        consumer.close()
        return [offset if offset >= 0 else None for offset in offsets]

    def compact(self) -> None:
        """Has the broker compact the log, and returns when no key is there twice."""
        settings = {"segment.ms": "100", "min.cleanable.dirty.ratio": "0"}
        entries = [
            ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET)
            for name, value in settings.items()
        ]
        resource = ConfigResource("topic", self.name, incremental_configs=entries)
        self._administer("incremental_alter_configs", resource)

        def compacted() -> bool:
            # The open segment is never compacted, and only a write closes it.
            for partition in range(len(self.ends())):
                self.send([(_FILLER, None)], partition)
            keys = [(r.partition(), r.key()) for r in self.records() if r.key() != _FILLER]
            return len(keys) == len(set(keys))

        wait_until(compacted, lambda: f"{self.name} is not compacted")

    def policy(self) -> str:
        config = self._administer("describe_configs", ConfigResource("topic", self.name))
        return str(config["cleanup.policy"].value)

    def grow(self, partitions: int) -> None:
        self._administer("create_partitions", NewPartitions(self.name, partitions))

        def grown() -> bool:
            topic = AdminClient(self._client).list_topics(self.name, DEADLINE_SECONDS)
            return len(topic.topics[self.name].partitions) == partitions

        wait_until(grown, lambda: f"{self.name} has not grown")
        self._kafka.topics.wait_for_leaders(self.name)

    def remove_before(self, offset: int, partition: int = 0) -> None:
        self._administer("delete_records", TopicPartition(self.name, partition, offset))

    def _administer(self, method: str, argument: object) -> Any:
        admin = AdminClient(self._client)
        (answer,) = getattr(admin, method)([argument]).values()
        return answer.result(DEADLINE_SECONDS)

    def _consumer(self, group: str) -> Consumer:
        ours = {"enable.auto.commit": False, "enable.partition.eof": True, "fetch.wait.max.ms": 10}
        return Consumer({**self._client, **ours, "group.id": group})
