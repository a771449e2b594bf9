"""What the tests that use the broker rely on."""

import pytest
from confluent_kafka import Producer

from harness.kafka import MAX_MESSAGE_BYTES, Kafka
from harness.server import ServerError


def test_a_20_mib_record_survives_a_crash_and_a_restart() -> None:
    with Kafka() as kafka:
        kafka.topics.create("big", partitions=2)
        producer = Producer(
            {"bootstrap.servers": kafka.brokers, "message.max.bytes": MAX_MESSAGE_BYTES}
        )
        producer.produce("big", bytes(20 * 1024 * 1024), partition=1)
        assert producer.flush(30) == 0
        del producer

        kafka.kill()
        kafka.start()
        assert kafka.topics.end_offsets("big") == [0, 1]
        kafka.restart()
        assert kafka.topics.end_offsets("big") == [0, 1]

        kafka.topics.delete("big")
        kafka.topics.create("big")
        assert kafka.topics.end_offsets("big") == [0]


def test_a_failed_start_shows_the_log() -> None:
    broken = Kafka(settings={"num.partitions": "many"})
    with pytest.raises(ServerError, match=r"num\.partitions"), broken:
        pass
