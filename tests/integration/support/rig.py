"""Starts one test's processes and stores, and ends them all with it."""

import itertools
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from harness.ports import Port
from integration.support.deltas import Delta, lines
from integration.support.programs import GRAPHSINK, Process, Result, Variables, graphsink
from integration.support.sidecar import Sidecar
from integration.support.store import Store

# So that a group does not wait long for a member that was killed.
SHORT_SESSION = ["--kafka", "session.timeout.ms=3000", "--kafka", "heartbeat.interval.ms=300"]


class Rig:
    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._numbers = itertools.count()
        # pytest's own folders are too long for a socket's path.
        self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="gs-")))

    def path(self, suffix: str = "") -> Path:
        return self.folder / f"{next(self._numbers)}{suffix}"

    def address(self) -> str:
        return f"unix:{self.path('.sock')}"

    def port(self) -> str:
        """A free address on loopback."""
        return self._cleanup.enter_context(closing(Port())).address

    def file(self, content: str | bytes | Iterable[Delta], suffix: str = ".jsonl") -> Path:
        text = content if isinstance(content, str | bytes) else lines(content)
        path = self.path(suffix)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def sidecar(self, *arguments: object, env: Variables = None) -> Sidecar:
        return self._own(Sidecar(arguments, self.path(), env))

    def once(self, *arguments: object, stdin: str = "", code: int = 0) -> Result:
        """Runs a sidecar with --once, to its end."""
        flags = ["--once", "--listen", self.address()]
        return graphsink("run", *flags, *arguments, stdin=stdin, code=code)

    def process(self, *command: object, env: Variables = None) -> Process:
        return self._own(Process(command, self.path(), env))

    def store(self, address: str | None = None, **switches: Any) -> Store:
        store = Store(address or self.address(), **switches)
        store.start()
        self._cleanup.callback(store.stop)
        return store

    def serve_store(self, address: str, *flags: str) -> Process:
        """Starts the reference store, and returns once it has said that it serves."""
        process = self.process(GRAPHSINK, "serve-store", "--listen", address, *flags)
        process.wait_until(process.log)
        return process

    def _own[P: Process](self, process: P) -> P:
        self._cleanup.callback(process.close)
        # pytest shows this only if the test fails.
        self._cleanup.callback(lambda: print(Process.describe(process)))
        return process
