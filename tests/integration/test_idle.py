"""A sidecar that has nothing to do."""

from collections.abc import Callable

import psutil

from integration.support.deltas import nodes
from integration.support.programs import graphsink
from integration.support.rig import Rig
from integration.support.topic import Topic


def test_the_memory_of_a_backlog_is_given_back(rig: Rig, new_topic: Callable[..., Topic]) -> None:
    topic, store = new_topic(8), rig.address()
    graphsink("publish", rig.file(nodes(200_000)), *topic.flags)
    rig.serve_store(store)
    sidecar = rig.sidecar(*topic.flags, "--store", store, "--readers", 4)
    sidecar.caught_up(topic)

    def is_small() -> bool:
        memory = psutil.Process(sidecar.pid).memory_info()
        return bool(memory.rss - memory.shared < 15e6)

    sidecar.wait_until(is_small)
