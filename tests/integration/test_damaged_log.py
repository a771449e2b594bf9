"""Bytes that changed on the broker's disk are never applied."""

from pathlib import Path

from integration.support.deltas import node, nodes
from integration.support.model import model


def test_a_batch_with_a_bad_checksum_holds_without_blame_until_it_is_mended(rig, kafka, new_topic):
    topic, letters = new_topic(2), new_topic()
    topic.publish(nodes(3), 0)
    topic.publish([node("damaged", amount=1000)], 0)
    topic.publish(nodes(3, "later"), 0)
    topic.publish(nodes(3, "other"), 1)
    (segment,) = Path(kafka.settings["log.dirs"], f"{topic.name}-0").glob("*.log")

    def overwrite(old, new):
        with segment.open("r+b") as file:
            file.seek(file.read().index(old))
            file.write(new)

    overwrite(b'"amount": 1000', b'"amount": 9000')
    sidecar = rig.sidecar(*topic.flags, "--dead-letter-topic", letters.name)
    failure = sidecar.held("UNREADABLE", attempts=2)
    assert (failure.offset, failure.blamed) == (3, False) and "CRC" in failure.reason
    sidecar.at(3, 3, state="HELD")
    assert sidecar.graph() == model(nodes(3) + nodes(3, "other"))

    overwrite(b'"amount": 9000', b'"amount": 1000')
    sidecar.caught_up(topic)
    assert sidecar.graph() == topic.expected()
    assert letters.ends() == [0]
