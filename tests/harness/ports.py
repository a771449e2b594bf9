"""Loopback ports that parallel tests cannot take from each other."""

import socket

HOST = "127.0.0.1"


class PortTakenError(RuntimeError):
    pass


class Port:
    """Reserves a port until it is closed. 0 means any free one.

    The socket is bound but does not listen. Linux then gives the port to nobody who asks for a free
    one, even while its server is down, yet a server that sets SO_REUSEADDR can listen on it.
    """

    def __init__(self, number: int = 0) -> None:
        self._socket = socket.socket()
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            self._socket.bind((HOST, number))
        except OSError as error:
            self._socket.close()
            raise PortTakenError(f"cannot listen on {HOST}:{number}: {error.strerror}") from None
        self.number: int = self._socket.getsockname()[1]
        self.address = f"{HOST}:{self.number}"

    def close(self) -> None:
        self._socket.close()
