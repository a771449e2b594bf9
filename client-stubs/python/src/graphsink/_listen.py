"""Binds a gRPC server to an address that is its alone."""

import contextlib
import errno
import fcntl
import os
import socket
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import grpc

from graphsink._address import Address
from graphsink._errors import CannotListen
from graphsink._guard import Guard


@contextlib.contextmanager
def claim(address: Address, mode: int) -> Iterator[None]:
    """Keeps other servers off a Unix socket. gRPC would take over the path of a live one."""
    if not address.path:
        yield
        return
    path, lock_path = Path(address.path), Path(address.path + ".lock")
    if path.exists() and not path.is_socket():
        raise _cannot(address, "that path is not a socket")
    try:
        lock = os.open(lock_path, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600)
    except OSError as error:
        raise _cannot(address, f"its folder must exist and be writable ({error})") from None
    with contextlib.ExitStack() as held:
        held.callback(os.close, lock)
        in_use = _cannot(address, "it is in use; stop that server, or choose another address")
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise in_use from None
        held.callback(lock_path.unlink, missing_ok=True)
        # One that a dead server of another user left behind has the mode already.
        with contextlib.suppress(PermissionError):
            os.fchmod(lock, mode)
        # A server that is not built on an SDK may take no lock.
        if _someone_listens_at(address.path):
            raise in_use
        yield


def bind(server: grpc.Server, address: Address, guard: Guard) -> Address:
    """Returns the address with the port that was chosen, if it asked for port 0."""
    try:
        if guard.credentials:
            return replace(address, port=server.add_secure_port(address.target, guard.credentials))
        if not address.path:
            return replace(address, port=server.add_insecure_port(address.target))
        # The socket is private from the moment that it exists.
        mask = os.umask(0o077)
        try:
            server.add_insecure_port(address.target)
        finally:
            os.umask(mask)
    except RuntimeError:
        raise _cannot(address, "it is in use, or is not this machine's") from None
    Path(address.path).chmod(guard.socket_mode)
    return address


def _someone_listens_at(path: str) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        return probe.connect_ex(path) in (0, errno.EAGAIN)


def _cannot(address: Address, why: str) -> CannotListen:
    return CannotListen(f"cannot listen on {address}: {why}")
