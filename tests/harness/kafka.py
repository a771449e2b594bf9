"""A real one-node Apache Kafka on loopback. `python -m harness.kafka` runs it in the foreground."""

import base64
import uuid
from collections.abc import Mapping
from pathlib import Path

from harness import maven
from harness.server import JAVA, Command, Server, run_in_foreground
from harness.topics import Topics

MAX_MESSAGE_BYTES = 32 * 1024 * 1024

_STARTED = "Kafka Server started"
_JVM_OPTIONS = [
    "-Xmx1g",
    "-XX:+UseSerialGC",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",  # It logs _STARTED.
]
_SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "auto.create.topics.enable": "false",
    "message.max.bytes": str(MAX_MESSAGE_BYTES),
    # One node, so one copy of everything.
    "offsets.topic.replication.factor": "1",
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "transaction.state.log.num.partitions": "1",
    "share.coordinator.state.topic.replication.factor": "1",
    "share.coordinator.state.topic.min.isr": "1",
    # So that no test waits long for a start, a stop, a group, compaction or retention.
    "broker.heartbeat.interval.ms": "200",
    "broker.session.timeout.ms": "2000",  # A killed broker waits this out before it is back.
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "1000",
    "log.cleaner.backoff.ms": "200",
    "log.cleaner.dedupe.buffer.size": str(16 * 1024 * 1024),
    "log.initial.task.delay.ms": "0",
    "log.retention.check.interval.ms": "500",
}


class Kafka(Server):
    """`settings` are added to its server.properties."""

    name = "Kafka"

    def __init__(self, port: int = 0, settings: Mapping[str, str] | None = None) -> None:
        super().__init__(port)
        self._cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        self.brokers = self.port.address
        self.topics = Topics(self.brokers)

        controller = self._reserve().address
        properties = {
            **_SETTINGS,
            "listeners": f"PLAINTEXT://{self.brokers},CONTROLLER://{controller}",
            "advertised.listeners": f"PLAINTEXT://{self.brokers}",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": str(self._data),
            **(settings or {}),
        }
        self._properties = self._folder / "server.properties"
        self._properties.write_text("".join(f"{k}={v}\n" for k, v in properties.items()))

    def usage(self) -> str:
        return f"Pass --brokers {self.brokers}."

    def start(self) -> None:
        """Returns when every topic can be read and written."""
        super().start()
        for name in self.topics.names():
            self.topics.wait_for_leaders(name)

    def _prepare(self) -> Command:
        class_path = maven.class_path("kafka", Path(__file__).with_name("broker"))
        java = [*JAVA, *_JVM_OPTIONS, "-cp", class_path]
        return [*java, "graphsink.harness.Broker", self._properties, self._cluster_id]

    def _is_ready(self) -> bool:
        return _STARTED in self.log.read_text(errors="replace")


if __name__ == "__main__":
    run_in_foreground("kafka", Kafka, 9092)
