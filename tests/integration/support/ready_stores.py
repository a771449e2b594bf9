"""Runs a database's ready store, alone or under sidecars."""

import contextlib
from collections.abc import Sequence
from typing import Any

import grpc

from harness.database import DatabaseServer
from integration.support.model import Graph
from integration.support.programs import Process
from integration.support.protos import connect, store_grpc, store_pb
from integration.support.rig import Rig
from integration.support.sidecar import Sidecar, owned
from integration.support.topic import Topic
from integration.support.waiting import DEADLINE_SECONDS


def sink(rig: Rig, database: DatabaseServer, topic: Topic, *flags: object) -> Sidecar:
    """A sidecar with a store process of its own. Those of one topic are one group."""
    arguments = [*topic.flags, "--name", topic.name, *flags, "--", database.store]
    return rig.sidecar(*arguments, env=database.variables())


def serve(rig: Rig, database: DatabaseServer, address: str, **login: str) -> Process:
    variables = {**database.variables(**login), "GRAPHSINK_STORE": address}
    return rig.process(database.store, env=variables)


def store_status(address: str) -> Any:
    """GraphStore.Status, or None while the store does not answer it."""
    with connect(address) as channel, contextlib.suppress(grpc.RpcError):
        request = store_pb.GraphStoreStatusRequest()
        return store_grpc.GraphStoreStub(channel).Status(request, timeout=DEADLINE_SECONDS)
    return None


def wait_for_even_split(sidecars: Sequence[Sidecar], partitions: int) -> None:
    def is_even() -> bool:
        shares = [owned(sidecar.in_state("CAUGHT_UP")) for sidecar in sidecars]
        everything = sorted(partition for share in shares for partition in share)
        return everything == list(range(partitions)) and len(set(map(len, shares))) == 1

    sidecars[0].wait_until(is_even)


def wait_for_graph(sidecar: Sidecar, expected: Graph) -> None:
    __tracebackhide__ = True

    def is_whole() -> bool:
        with contextlib.suppress(AssertionError):  # An export fails while the store is away.
            return sidecar.graph() == expected
        return False

    sidecar.wait_until(is_whole)
