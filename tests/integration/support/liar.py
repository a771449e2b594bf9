"""Peers that break the protocol: one that speaks gRPC and lies, and one that does not speak it."""

import socket
import socketserver
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import grpc

from integration.support.protos import OPTIONS, connect

# Given the messages of the true answer, returns those to send.
type Lie = Callable[[list[bytes]], Iterable[bytes]]


def saying(*messages: Any) -> Lie:
    """Always these, each a message or bytes."""
    return lambda _: [m if isinstance(m, bytes) else m.SerializeToString() for m in messages]


def adding(fields: Any) -> Lie:
    """The true answer, with this message's lists appended and its other fields laid over it."""
    return lambda truth: [truth[0] + fields.SerializeToString()]


class Liar:
    """Stands in front of an honest server. A test may change `lies`, by method, while it serves."""

    def __init__(self, address: str, honest: str) -> None:
        self.address = address
        self.lies: dict[str, Lie] = {}
        self.told: Counter[str] = Counter()
        self._honest = connect(honest)
        self._server = grpc.server(ThreadPoolExecutor(40), handlers=[self], options=OPTIONS)
        self._server.add_insecure_port(address)
        self._server.start()

    def close(self) -> None:
        self._server.stop(None).wait()
        self._honest.close()

    def service(self, call: Any) -> Any:
        name = call.method.rpartition("/")[2]

        def answer(request: bytes, context: Any) -> Iterator[bytes]:
            try:
                truth = list(self._honest.unary_stream(call.method)(request))
            except grpc.RpcError as error:
                context.abort(error.code(), error.details())
            lie = self.lies.get(name)
            self.told[name] += lie is not None
            yield from lie(truth) if lie else truth

        return grpc.unary_stream_rpc_method_handler(answer)


@contextmanager
def babbling(address: str, greeting: bytes) -> Iterator[None]:
    """Listens at a Unix address, sends each caller the greeting, and then stays silent."""
    path = Path(address.removeprefix("unix:"))
    connections: list[socket.socket] = []

    class Server(socketserver.UnixStreamServer):
        def process_request(self, request: Any, client_address: Any) -> None:
            connections.append(request)
            with suppress(OSError):
                request.sendall(greeting)

    with Server(str(path), socketserver.BaseRequestHandler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield
        finally:
            server.shutdown()
            for connection in connections:
                connection.close()
            path.unlink()
