"""Stores and clients against the real sidecar."""

import asyncio
import socket
import sys
from datetime import UTC, datetime, timedelta

import grpc
import pytest

from graphsink import AsyncClient, Client, EdgeKey, Graph, NotFound, Rejected, Server, SidecarError
from graphsink.deltas import node
from graphsink.testing import batch
from graphsink.v1 import reader_pb2
from support import PATIENCE, eventually, graphsink, sidecar


class AsyncGraph:
    def __init__(self):
        self.graph = Graph()

    async def apply(self, batch):
        return self.graph.apply(batch)

    async def get(self, *keys, **how):
        return self.graph.get(*keys, **how)

    async def neighbors(self, node_id, **how):
        return self.graph.neighbors(node_id, **how)

    async def scan(self, **how):
        for row in self.graph.scan(**how):
            yield row


def test_the_graph_conforms():
    report = graphsink("conformance", "--", sys.executable, "-m", "graphsink").stdout
    assert "0 failed, 0 not run" in report


def test_an_async_store_conforms(address):
    with Server(AsyncGraph(), address, max_concurrent_calls=4):
        assert " 0 failed" in graphsink("conformance", "--store", address).stdout


@pytest.mark.parametrize(
    ("error", "cause", "text"),
    [
        (KeyError("no shops"), "store_failed", "KeyError: 'no shops'"),
        (Rejected("no shops"), "store_rejected", "no shops"),
    ],
)
def test_an_exception_holds_at_its_line_until_it_is_fixed(folder, address, error, cause, text):
    class Picky(Graph):
        fixed = False

        def apply(self, batch):
            if not self.fixed and any(row.id == "shop:north" for row in batch):
                raise error
            return super().apply(batch)

    store = Picky()
    with (
        Server(store, address),
        sidecar(folder, "--store", address, until="held") as sink,
        Client(sink) as client,
    ):
        failure = client.status().partitions[0].failure
        assert (failure.line, failure.cause) == (4, cause)
        assert text in graphsink("status", "--address", sink, check=False).stdout
        assert [row.labels for row in store.scan()] == [("Product",)] * 3
        store.fixed = True
        eventually(lambda: client.status().state == "caught_up")


def test_the_client(folder, address, monkeypatch):
    graph = Graph()
    with Server(graph, address), sidecar(folder, "--store", address) as sink:
        monkeypatch.setenv("GRAPHSINK_ADDRESS", sink)
        with Client() as client:
            status = client.status()
            assert (status.lag, status.counts.applied + status.counts.stale) == (0, 16)
            assert (status.store.report.health, status.store.report.node_count) == ("serving", 7)
            assert status.partitions[0].failure is status.store.problem_since is None
            assert abs(datetime.now(UTC) - status.started) < timedelta(minutes=5)
            watch = client.watch(0.1)
            assert [next(watch).state, next(watch).state] == ["caught_up"] * 2

            keys = (["cart:c1", "absent"], [EdgeKey("has:c1:kettle")])
            assert [row.deleted for row in client.get(*keys, include_deleted=True)] == [False, True]
            assert client.get(*keys) == [graph.node("cart:c1")]
            how = {"direction": "out", "types": ["CONTAINS"], "limit": 1}
            assert client.neighbors("cart:c1", **how) == graph.neighbors("cart:c1", **how)
            assert list(client.scan(labels=["Cart"])) == list(graph.nodes("Cart"))
            with pytest.raises(NotFound, match="absent"):
                client.neighbors("absent")


def test_the_async_client(folder):
    async def main(sink):
        async with AsyncClient(sink) as client:
            assert (await client.status()).store.address == "memory"
            async for status in client.watch():
                assert status.state == "caught_up"
                break
            assert (await client.get(["cart:c1"]))[0].properties == {"open": False, "lines": 2}
            assert len((await client.neighbors("cart:c1")).edges) == 3
            assert [row.id async for row in client.scan(types=["OPENED_AT"])] == ["at:c1"]
            with pytest.raises(NotFound):
                await client.neighbors("absent")

    with sidecar(folder) as sink:
        asyncio.run(main(sink))


def test_no_sidecar_is_unavailable(address):
    with Client(address) as client, pytest.raises(SidecarError) as failure:
        client.status()
    assert failure.value.code == "UNAVAILABLE"


def test_the_client_ignores_an_http_proxy(monkeypatch):
    # The proxy's port is ours, and refuses connections.
    with socket.socket() as proxy, Server(Graph(), ":0") as server:
        proxy.bind(("127.0.0.1", 0))
        for name in ("no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        with Client(server.address) as client:
            assert client.get(["a"]) == []


def test_a_scan_is_paged_near_a_mebibyte(served):
    graph = Graph()
    graph.apply(batch(*(node(str(n), 1, [], {"text": "x" * 10_000}) for n in range(500))))
    scan = served(graph).channel.unary_stream("/graphsink.v1.GraphReader/Scan")
    pages = list(scan(b"", PATIENCE))
    assert len(pages) == 5 and max(map(len, pages)) < 1.1 * 2**20
    assert sum(len(reader_pb2.ScanResponse.FromString(page).nodes) for page in pages) == 500


def test_a_store_without_a_reader_says_so(served, address):
    class WriteOnly:
        def apply(self, batch):
            pass

    served(WriteOnly())
    with Client(address) as client, pytest.raises(SidecarError) as failure:
        client.get(["a"])
    assert failure.value.code == grpc.StatusCode.UNIMPLEMENTED.name
