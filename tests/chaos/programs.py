"""Sidecars and stores that can be killed, frozen and restarted, as the harness's servers can."""

import itertools
import os
import shutil
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psutil

from harness.paths import BUILD, ROOT
from integration.support.programs import Process, Variables, is_alive
from integration.support.ready_stores import store_status
from integration.support.sidecar import Sidecar
from integration.support.waiting import wait_until

PYTHON = BUILD / "bin" / "graphsink-python"


class Program[P: Process]:
    """Each of its lives logs to a file of its own, named after `stem`."""

    process: P
    address: str

    def __init__(self, stem: Path) -> None:
        self.name = stem.name
        self._stems = (stem.with_name(f"{stem.name}-{life}") for life in itertools.count(1))

    def start(self) -> None:
        """Returns when it answers."""
        raise NotImplementedError

    def stop(self) -> None:
        self._end(signal.SIGTERM)

    def kill(self) -> None:
        self._end(signal.SIGKILL)

    def freeze(self) -> None:
        self.check_alive()
        os.kill(self.process.pid, signal.SIGSTOP)

    def thaw(self) -> None:
        os.kill(self.process.pid, signal.SIGCONT)

    def check_alive(self) -> None:
        assert self.process.running(), f"{self.name} ended by itself; {self.process.describe()}"

    def close(self) -> None:
        if hasattr(self, "process"):
            self.process.close()

    def _end(self, how: signal.Signals) -> None:
        self.check_alive()
        children = self.process.descendants()
        self.process.stop(how)
        wait_until(lambda: not any(map(is_alive, children)), lambda: f"{self.name} left an orphan")
        self.process.close()


class SidecarProgram(Program[Sidecar]):
    def __init__(self, stem: Path, arguments: Sequence[object]) -> None:
        super().__init__(stem)
        self._arguments = arguments

    def start(self) -> None:
        self.process = Sidecar(self._arguments, next(self._stems))
        self.address = self.process.address
        self.process.wait_until(self.process.status)

    def stop(self) -> None:
        super().stop()
        status = self.process.exit_status()
        assert status == 0, f"{self.name} exited with {status} on SIGTERM"

    def await_positions(self, ends: list[int]) -> None:
        """Waits until it has caught up there, for as long as it keeps getting further."""
        reached = -1

        def further(status: Any) -> bool:
            return bool(sum(p.position for p in status.partitions) > reached)

        while reached < sum(ends):
            reached = sum(p.position for p in self.process.wait_for(further).partitions)
        self.process.at(*ends)


class StoreProgram(Program[Process]):
    def __init__(self, stem: Path, command: Sequence[object], variables: Variables = None) -> None:
        super().__init__(stem)
        self.address = f"unix:{stem}.sock"
        self._command = command
        self._variables = {**(variables or {}), "GRAPHSINK_STORE": self.address}

    def start(self) -> None:
        self.process = Process(self._command, next(self._stems), self._variables)
        self.process.wait_until(lambda: store_status(self.address))


class SqliteStore(StoreProgram):
    """The example of a durable private store."""

    def __init__(self, stem: Path) -> None:
        self._data, self._backup = stem.with_suffix(".data"), stem.with_suffix(".backup")
        self._data.mkdir()
        super().__init__(stem, [PYTHON, ROOT / "examples/sqlite/store.py", self._data / "graph.db"])

    def back_up(self) -> None:
        self.stop()
        shutil.copytree(self._data, self._backup)
        self.start()

    def restore(self) -> None:
        self.kill()
        shutil.rmtree(self._data)
        self._backup.rename(self._data)
        self.start()

    def wipe(self) -> None:
        self._backup.mkdir()
        self.restore()


class ChildStore:
    """The store that a sidecar started, and starts again by itself."""

    def __init__(self, sidecar: SidecarProgram, address: str) -> None:
        self._sidecar = sidecar
        self._address = address

    def start(self) -> None:
        self._sidecar.process.wait_until(lambda: store_status(self._address))

    def stop(self) -> None:
        self._end(signal.SIGTERM)

    def kill(self) -> None:
        self._end(signal.SIGKILL)

    def freeze(self) -> None:
        self.start()
        self._child().suspend()

    def thaw(self) -> None:
        self._child().resume()

    def _child(self) -> psutil.Process:
        return self._sidecar.process.descendants()[0]

    def _end(self, how: signal.Signals) -> None:
        self.start()
        child = self._child()
        child.send_signal(how)
        wait_until(lambda: not is_alive(child), lambda: f"the store outlives {how.name}")
