"""What the real servers' launchers share: a process, its port, its log and its data."""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar, Self

import psutil

from harness.logs import tail
from harness.maven import MavenError
from harness.ports import Port, PortTakenError

JAVA = [
    "java",
    "-XX:-UsePerfData",
    "--enable-native-access=ALL-UNNAMED",
    "--sun-misc-unsafe-memory-access=allow",
]

_TIMEOUT_SECONDS = 180
# Becomes the command, and leaves a watcher that signals it when standard input closes. We hold
# that open, so the server ends when this process does, however it dies.
_WATCHED = 'exec 3<&0; ( (cat <&3; kill -s "$0" 0; kill -s CONT 0) & ); exec "$@" 3<&-'

type Command = Sequence[str | Path]


class ServerError(RuntimeError):
    pass


class Server(ABC):
    """A server on loopback that keeps its port and data until it is closed.

    `with` starts and closes it. It dies with this process.
    """

    name: ClassVar[str]
    _STOP: ClassVar = signal.SIGTERM
    _KILL: ClassVar = signal.SIGKILL

    def __init__(self, port: int = 0) -> None:
        self._cleanup = contextlib.ExitStack()
        self.port = self._reserve(port)
        folder = tempfile.TemporaryDirectory(prefix=f"graphsink-{self.name.lower()}-")
        self._folder = Path(self._cleanup.enter_context(folder))
        self._data = self._folder / "data"
        self._process: subprocess.Popen[bytes] | None = None
        self.log = self._folder / "server.log"
        # The logs of its lives before this one.
        self.earlier_logs: list[bytes] = []

    @abstractmethod
    def usage(self) -> str:
        """Tells a user how to reach it."""

    @abstractmethod
    def _prepare(self) -> Command:
        """Does what must come before a start, and returns the command that runs the server."""

    @abstractmethod
    def _is_ready(self) -> bool: ...

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Returns when it serves. Does nothing if it is running."""
        if self._process is not None and self._process.poll() is None:
            return
        self.kill()
        if self.log.exists():
            self.earlier_logs.append(self.log.read_bytes())
        command = self._prepare()
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                ["sh", "-c", _WATCHED, self._KILL.name.removeprefix("SIG"), *command],
                cwd=self._folder,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,  # Ctrl-C is ours to handle.
            )
        self._wait_until_ready(self._process)

    def stop(self) -> None:
        """Shuts it down cleanly."""
        self._end(self._STOP)

    def kill(self) -> None:
        """Ends it as a crash would."""
        self._end(self._KILL)

    def restart(self) -> None:
        self.stop()
        self.start()

    def freeze(self) -> None:
        """Leaves its connections open, with nothing answering them."""
        self._signal_all(signal.SIGSTOP)

    def thaw(self) -> None:
        self._signal_all(signal.SIGCONT)

    def back_up(self) -> None:
        """Stops it, copies its data for restore(), and starts it."""
        self._copy(self._data, self._folder / "backup")

    def restore(self) -> None:
        """Stops it, puts the copy in the place of its data, and starts it."""
        self._copy(self._folder / "backup", self._data)

    def wait(self) -> None:
        """Blocks for as long as it runs."""
        if self._process is not None:
            self._process.wait()

    def close(self) -> None:
        """Ends it and deletes its data."""
        with self._cleanup:
            self.kill()

    def _reserve(self, port: int = 0) -> Port:
        return self._cleanup.enter_context(contextlib.closing(Port(port)))

    def _run(self, command: Command, stdin: str = "") -> None:
        """Runs one of the server's tools to its end."""
        with self.log.open("a") as log:
            result = subprocess.run(
                command, cwd=self._folder, input=stdin.encode(), stdout=log, stderr=log
            )
        if result.returncode != 0:
            raise self._error("could not be set up")

    def _copy(self, source: Path, target: Path) -> None:
        self.stop()
        self._run(["rm", "-rf", target])
        self._run(["cp", "-a", source, target])  # Unlike shutil, it keeps the owner.
        self.start()

    def _signal_all(self, how: signal.Signals) -> None:
        if self._process is None or self._process.poll() is not None:
            return
        self._process.send_signal(how)
        for child in psutil.Process(self._process.pid).children(recursive=True):
            with contextlib.suppress(ProcessLookupError):
                os.kill(child.pid, how)

    def _wait_until_ready(self, process: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while not self._is_ready():
            if process.poll() is not None:
                raise self._error(f"exited with status {process.returncode} while starting")
            if time.monotonic() > deadline:
                self.kill()
                raise self._error(f"did not start in {_TIMEOUT_SECONDS} s")
            time.sleep(0.02)

    def _end(self, how: signal.Signals) -> None:
        if self._process is None:
            return
        self.thaw()
        with self._process as process:
            self._process = None
            process.send_signal(how)
            try:
                process.wait(_TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                raise self._error(f"did not stop in {_TIMEOUT_SECONDS} s") from None

    def _error(self, what: str) -> ServerError:
        return ServerError(f"{self.name} {what}. The end of its log:\n{tail(self.log)}")


def run_in_foreground(command: str, new_server: Callable[[int], Server], usual_port: int) -> None:
    """The whole of `./dev COMMAND`."""
    parser = argparse.ArgumentParser(
        prog=f"./dev {command}", description="Runs a throwaway server on loopback."
    )
    parser.add_argument(
        "--port", type=int, default=usual_port, help="0 picks one (default: %(default)s)"
    )
    port = parser.parse_args().port
    if not 0 <= port <= 65535:
        parser.error("--port must be from 0 to 65535")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with contextlib.suppress(KeyboardInterrupt), new_server(port) as server:
            print(f"{server.name} is listening on {server.port.address}")
            print(server.usage())
            print("Ctrl-C stops it and deletes its data.", flush=True)
            server.wait()
            sys.exit(f"{server.name} exited. The end of its log:\n{tail(server.log)}")
    except PortTakenError as error:
        sys.exit(f"{error}. Choose another port with --port.")
    except (ServerError, MavenError) as error:
        sys.exit(str(error))
