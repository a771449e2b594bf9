"""Creates and deletes topics, and returns only when the broker has caught up."""

import time
from collections.abc import Callable, Mapping

from confluent_kafka import IsolationLevel, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewTopic

TIMEOUT_SECONDS = 30


class Topics:
    """The topics of the cluster at `brokers`."""

    def __init__(self, brokers: str) -> None:
        self._brokers = brokers

    def create(
        self, name: str, partitions: int = 1, config: Mapping[str, str] | None = None
    ) -> None:
        admin = self.admin()
        topic = NewTopic(name, num_partitions=partitions, config=dict(config or {}))
        admin.create_topics([topic])[name].result(TIMEOUT_SECONDS)
        self.wait_for_leaders(name)

    def delete(self, name: str) -> None:
        admin = self.admin()
        admin.delete_topics([name])[name].result(TIMEOUT_SECONDS)
        _wait_until(lambda: name not in self.names(), f"topic {name} is still there")

    def names(self) -> set[str]:
        return set(self.admin().list_topics(timeout=TIMEOUT_SECONDS).topics)

    def end_offsets(self, name: str) -> list[int]:
        """Returns the offset after the last record of each partition."""
        admin = self.admin()
        topic = admin.list_topics(timeout=TIMEOUT_SECONDS).topics.get(name)
        if topic is None:
            raise LookupError(f"there is no topic {name}")
        partitions = [TopicPartition(name, number) for number in sorted(topic.partitions)]
        latest = OffsetSpec.latest()  # type: ignore[no-untyped-call]
        answers = admin.list_offsets(
            dict.fromkeys(partitions, latest),
            isolation_level=IsolationLevel.READ_UNCOMMITTED,
        )
        return [answers[partition].result(TIMEOUT_SECONDS).offset for partition in partitions]

    def wait_for_leaders(self, name: str) -> None:
        # Metadata names a leader before it has opened its log, so ask the leader itself.
        def leaders_answer() -> bool:
            try:
                return bool(self.end_offsets(name))
            except KafkaException, LookupError:
                return False

        _wait_until(leaders_answer, f"topic {name} has a partition with no leader")

    def admin(self) -> AdminClient:
        # A client that is kept would log and back off whenever a test stops the broker.
        return AdminClient(
            {"bootstrap.servers": self._brokers, "enable.metrics.push": False, "log_level": 3}
        )


def _wait_until(condition: Callable[[], bool], problem: str) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{problem} after {TIMEOUT_SECONDS} s")
        time.sleep(0.02)
