"""Runs a database's ready store, alone or under sidecars."""

import contextlib
from collections.abc import Sequence
from typing import Any

import grpc
import psycopg
from neo4j.exceptions import TransientError

from harness.database import DatabaseServer
from integration.support.model import Graph
from integration.support.programs import Process
from integration.support.protos import connect, store_grpc, store_pb
from integration.support.rig import Rig
from integration.support.sidecar import Sidecar, owned
from integration.support.topic import Topic
from integration.support.waiting import DEADLINE_SECONDS, wait_until

# As an operator would type them.
_DELETIONS = {
    "Neo4j": {
        "elements and checkpoints": "MATCH (n) DETACH DELETE n",
        "elements": "MATCH (n:Element) DETACH DELETE n",
        "elements in bulk": """
            MATCH (n:Element) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 50 ROWS""",
        "some": "MATCH (n:Person) DETACH DELETE n",
    },
    "PostgreSQL": {
        "elements and checkpoints": """
            TRUNCATE graphsink.nodes, graphsink.edges, graphsink.graphsink_checkpoints""",
        "elements": "DELETE FROM graphsink.edges; DELETE FROM graphsink.nodes",
        "elements in bulk": "TRUNCATE graphsink.nodes, graphsink.edges",
        "some": """
            DELETE FROM graphsink.edges WHERE type = 'OWNS';
            DELETE FROM graphsink.nodes WHERE 'Person' = ANY(labels)""",
    },
}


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


def delete(database: DatabaseServer, what: str) -> None:
    def done() -> bool:
        # The database may choose the operator as a deadlock's victim.
        with contextlib.suppress(TransientError, psycopg.errors.DeadlockDetected):
            database.query(_DELETIONS[database.name][what])
            return True
        return False

    wait_until(done, lambda: "the deletion is always aborted")
