"""Keeps one connection to a sidecar, so that no timing includes making it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from integration.support.protos import connect, reader_grpc, sink_grpc, sink_pb
from integration.support.sidecar import Sidecar


@dataclass(frozen=True)
class Client:
    sink: Any
    reader: Any

    def status(self) -> Any:
        return self.sink.Status(sink_pb.SinkStatusRequest())

    def wait_for_lines(self, count: int) -> Any:
        return self.sink.Wait(sink_pb.WaitRequest(record={"offset": count - 1}))

    def handled(self) -> int:
        return handled_by(self.status())


@contextmanager
def connected(sidecar: Sidecar) -> Iterator[Client]:
    """Begins once the sidecar's store serves."""
    sidecar.wait_for(lambda status: status.store.report.health and not status.store.problem)
    with connect(sidecar.address) as channel:
        client = Client(sink_grpc.SinkStub(channel), reader_grpc.GraphReaderStub(channel))
        client.status()
        yield client


def handled_by(status: Any) -> int:
    return int(status.counts.applied + status.counts.stale)
