"""The everyday calls that a sidecar gets, each on a connection of its own."""

import json
import socket

from integration.support.deltas import Delta, edge, lines, node
from integration.support.protos import connect, reader_grpc, reader_pb, sink_grpc, sink_pb
from integration.support.sidecar import Sidecar
from integration.support.waiting import DEADLINE_SECONDS

_HUB = "pushed"


def pushed(version: int) -> list[Delta]:
    """The same few elements at each version."""
    spokes = [edge(f"spoke{i}", _HUB, "HAS", f"pushed{i}", version) for i in range(10)]
    return [node(_HUB, version, "Hub", version_text=str(version)), *spokes]


def push(sidecar: Sidecar, version: int) -> None:
    hub, *spokes = pushed(version)
    sidecar.call("Ingest", sink_pb.IngestRequest(records=[{"value": json.dumps(hub).encode()}]))
    status, answer = sidecar.http("/v1/records", lines(spokes))
    assert status == 200, answer


def query(sidecar: Sidecar) -> None:
    """Call it after push()."""
    with connect(sidecar.address) as channel:
        reader = reader_grpc.GraphReaderStub(channel)
        assert reader.Get(reader_pb.GetRequest(node_ids=[_HUB]), DEADLINE_SECONDS).nodes
        assert reader.Neighbors(reader_pb.NeighborsRequest(node_id=_HUB), DEADLINE_SECONDS).edges
        assert list(reader.Scan(reader_pb.ScanRequest(), DEADLINE_SECONDS))


def monitor(sidecar: Sidecar) -> None:
    sidecar.call("Wait", sink_pb.WaitRequest())
    for path in ("/metrics", "/livez"):
        assert sidecar.http(path)[0] == 200


def hang_up(sidecar: Sidecar) -> None:
    """Clients that leave in the middle of a stream, of a request, or before their first word."""
    with connect(sidecar.address) as channel:
        sink = sink_grpc.SinkStub(channel)
        next(sink.WatchStatus(sink_pb.WatchStatusRequest(), DEADLINE_SECONDS))
        next(sink.Tail(sink_pb.TailRequest(), DEADLINE_SECONDS))
    host, port = sidecar.http_address().rsplit(":", 1)
    with socket.create_connection((host, int(port)), DEADLINE_SECONDS) as client:
        client.sendall(b"POST /v1/records HTTP/1.1\r\nContent-Length: 1000\r\n\r\n{")
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(sidecar.address.removeprefix("unix:"))
