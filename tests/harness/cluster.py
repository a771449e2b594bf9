"""Further brokers for a Kafka, which stays their controller."""

from harness.kafka import Kafka


class Broker(Kafka):
    """Its `brokers` and `topics` are the first node's, so they answer while it is down."""

    def __init__(self, first: Kafka, node_id: int) -> None:
        super().__init__()
        self._cluster_id = first._cluster_id
        self.settings |= {
            "process.roles": "broker",
            "node.id": str(node_id),
            "listeners": f"PLAINTEXT://{self.brokers}",
            "controller.quorum.voters": first.settings["controller.quorum.voters"],
        }
        self.brokers, self.topics = first.brokers, first.topics
