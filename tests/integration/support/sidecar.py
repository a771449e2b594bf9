"""A running `graphsink run`, and what can be asked of it."""

from collections.abc import Callable, Sequence
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import grpc

from integration.support.model import Graph, exported
from integration.support.programs import GRAPHSINK, Process, Result, Variables, graphsink
from integration.support.protos import connect, sink_grpc, sink_pb
from integration.support.topic import Topic
from integration.support.waiting import DEADLINE_SECONDS


class Sidecar(Process):
    def __init__(self, arguments: Sequence[object], stem: Path, env: Variables = None) -> None:
        self.address = f"unix:{stem}.sock"
        super().__init__([GRAPHSINK, "run", "--listen", self.address, *arguments], stem, env)

    def status(self) -> Any:
        """Sink.Status, or None while the sidecar does not serve it."""
        with connect(self.address) as channel:
            try:
                request = sink_pb.SinkStatusRequest()
                return sink_grpc.SinkStub(channel).Status(request, timeout=DEADLINE_SECONDS)
            except grpc.RpcError:
                return None

    def wait_for(self, condition: Callable[[Any], object]) -> Any:
        """Returns the first status that meets the condition."""
        __tracebackhide__ = True

        def probe() -> Any:
            status = self.status()
            return status if status is not None and condition(status) else None

        return self.wait_until(probe)

    def in_state(self, state: str) -> Any:
        return self.wait_for(lambda status: status.state == _state(state))

    def at(self, *positions: int, state: str = "CAUGHT_UP") -> Any:
        """Waits for the state, with the partitions at these positions."""
        return self.wait_for(
            lambda status: status.state == _state(state) and positions_of(status) == positions
        )

    def caught_up(self, topic: Topic) -> Any:
        return self.at(*topic.ends())

    def held(self, cause: str, partition: int = 0, attempts: int = 1) -> Any:
        """Waits until the partition is held for this cause, and returns its Failure."""
        wanted = sink_pb.FailureCause.Value(f"FAILURE_CAUSE_{cause}")
        status = self.wait_for(
            lambda status: any(
                p.partition == partition
                and p.failure.cause == wanted
                and p.failure.attempts >= attempts
                for p in status.partitions
            )
        )
        return status.partitions[partition].failure

    def call(self, method: str, request: Any) -> Any:
        """A unary call of Sink, once the sidecar serves."""
        self.wait_until(self.status)
        with connect(self.address) as channel:
            return getattr(sink_grpc.SinkStub(channel), method)(request, timeout=DEADLINE_SECONDS)

    def http_address(self) -> str:
        """For one that was given `--http :0`."""
        (line,) = self.wait_until(lambda: self.logged("HTTP at "))
        return line.split("HTTP at ")[1].split(";")[0]

    def http(self, path: str, body: Any = None, **headers: str) -> tuple[int, str]:
        """The status and body of a GET, or with a body of a POST."""
        connection = HTTPConnection(self.http_address(), timeout=DEADLINE_SECONDS)
        with closing(connection):
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def ask(self, command: str, *arguments: object, code: int = 0) -> Result:
        return graphsink(command, "--address", self.address, *arguments, code=code)

    def graph(self) -> Graph:
        return exported(self.ask("export").stdout)

    def describe(self) -> str:
        return f"{super().describe()}\nits status:\n{self.status()}"


def positions_of(status: Any) -> tuple[int, ...]:
    return tuple(partition.position for partition in status.partitions)


def owned(status: Any) -> set[int]:
    elsewhere = sink_pb.PARTITION_STATE_ELSEWHERE
    return {p.partition for p in status.partitions if p.state != elsewhere}


def _state(name: str) -> Any:
    return sink_pb.SinkState.Value(f"SINK_STATE_{name}")
