"""Stands before a real broker, and does on demand what a failing one does for a moment."""

import contextlib
import socket
import struct
import threading
from collections.abc import Callable

from harness.ports import HOST

_FETCH, _METADATA = 1, 3


class BrokerProxy:
    """The broker must advertise `address`."""

    def __init__(self) -> None:
        self.broker_port = 0
        # Answer that the cluster has no brokers.
        self.listing_none = False
        # End each connection that asks for records.
        self.dropping_fetches = False
        self._open: list[socket.socket] = []
        self._listener = socket.create_server((HOST, 0))
        self.address = f"{HOST}:{self._listener.getsockname()[1]}"
        self._in_background(self._accept)

    def cut(self) -> None:
        """Ends every open connection."""
        while self._open:
            _end(self._open.pop())

    def close(self) -> None:
        _end(self._listener)
        self.cut()

    def _in_background(self, work: Callable[..., None], *sockets: socket.socket) -> None:
        def run() -> None:
            with contextlib.suppress(OSError):
                work(*sockets)
            for each in sockets:
                _end(each)

        threading.Thread(target=run, daemon=True).start()

    def _accept(self) -> None:
        while True:
            client, _ = self._listener.accept()
            self._open.append(client)
            self._in_background(self._relay, client)

    def _relay(self, client: socket.socket) -> None:
        """A request at a time, as the broker takes them."""
        with socket.create_connection((HOST, self.broker_port)) as broker:
            while True:
                request = _receive(client)
                kind = int.from_bytes(request[:2])
                if self.dropping_fetches and kind == _FETCH:
                    return
                _send(broker, request)
                answer = _receive(broker)
                if self.listing_none and kind == _METADATA:
                    answer = _without_its_broker(answer)
                _send(client, answer)


def _without_its_broker(answer: bytes) -> bytes:
    count_at = 4 + 1 + 4  # After the correlation id, the header's tags and the throttle time.
    entry = 4 + 1 + len(HOST) + 4 + 1 + 1  # The id, the host, the port, no rack and no tags.
    assert answer[count_at] == 2  # A compact array's length is one more than its count.
    return answer[:count_at] + b"\x01" + answer[count_at + 1 + entry :]


def _receive(connection: socket.socket) -> bytes:
    def exactly(size: int) -> bytes:
        data = connection.recv(size, socket.MSG_WAITALL)
        if len(data) < size:
            raise ConnectionResetError
        return data

    return exactly(int.from_bytes(exactly(4)))


def _send(connection: socket.socket, frame: bytes) -> None:
    connection.sendall(struct.pack(">i", len(frame)) + frame)


def _end(connection: socket.socket) -> None:
    with connection, contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
