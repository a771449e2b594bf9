"""Runs the graphsink program, to its end or in the background."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import psutil

from harness.logs import tail
from harness.paths import BUILD, ROOT
from integration.support.waiting import DEADLINE_SECONDS, wait_until

GRAPHSINK = Path(os.environ.get("GRAPHSINK_TEST_BINARY", BUILD / "bin" / "graphsink")).absolute()

type Variables = Mapping[str, str] | None
type Result = subprocess.CompletedProcess[str]


def graphsink(*arguments: object, stdin: str = "", env: Variables = None, code: int = 0) -> Result:
    """Runs a command, and checks its exit status."""
    __tracebackhide__ = True
    result = subprocess.run(
        [GRAPHSINK, *map(str, arguments)],
        input=stdin,
        env=_environment(env),
        capture_output=True,
        encoding="utf-8",
        timeout=DEADLINE_SECONDS,
    )
    assert result.returncode == code, f"exit {result.returncode}: {result.stderr[-4000:]}"
    return result


def refusal(*arguments: object, env: Variables = None, code: int = 2) -> str:
    """Runs a command that must fail with one line and nothing else, and returns the line."""
    __tracebackhide__ = True
    result = graphsink(*arguments, env=env, code=code)
    assert result.stdout == ""
    assert result.stderr.count("\n") == 1, result.stderr
    return result.stderr


def is_alive(process: psutil.Process) -> bool:
    # An orphan stays a zombie where process 1 reaps nothing.
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


class Process:
    """A program in the background, whose output goes to files named after `stem`."""

    def __init__(self, command: Sequence[object], stem: Path, env: Variables = None) -> None:
        self._log = stem.with_suffix(".log")
        self._output = stem.with_suffix(".out")
        self._descendants: set[psutil.Process] = set()
        with self._log.open("w") as log, self._output.open("w") as output:
            self._popen = subprocess.Popen(
                list(map(str, command)),
                # What a killed process leaves behind then goes with the test's folder.
                env=_environment({"TMPDIR": str(stem.parent), **(env or {})}),
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=log,
            )
        assert self._popen.stdin is not None
        self.stdin = self._popen.stdin
        self.pid = self._popen.pid

    def log(self) -> str:
        return self._log.read_text()

    def logged(self, text: str) -> list[str]:
        return [line for line in self.log().split("\n") if text in line]

    def output(self) -> str:
        return self._output.read_text()

    def write(self, text: str) -> None:
        self.stdin.write(text.encode())
        self.stdin.flush()

    def running(self) -> bool:
        return self._popen.poll() is None

    def descendants(self) -> list[psutil.Process]:
        found = psutil.Process(self.pid).children(recursive=True) if self.running() else []
        self._descendants.update(found)
        return [process for process in found if is_alive(process)]

    def wait_until[T](self, probe: Callable[[], T | None]) -> T:
        """Returns the probe's first true answer, and fails at once if the process ends."""
        __tracebackhide__ = True

        def while_running() -> T | None:
            assert self.running(), f"it exited with {self._popen.returncode}: {self.describe()}"
            return probe()

        return wait_until(while_running, self.describe)

    def exit_status(self) -> int:
        wait_until(lambda: not self.running(), self.describe)
        return self._popen.returncode

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.descendants()  # So that close() finds them once they are orphans.
        self._popen.send_signal(how)
        return self.exit_status()

    def kill(self) -> None:
        self.stop(signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        with contextlib.suppress(BrokenPipeError):
            self.stdin.close()
        for process in self._descendants:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()

    def describe(self) -> str:
        return f"the end of its log:\n{tail(self._log)}"


def _environment(variables: Variables) -> dict[str, str]:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("GRAPHSINK_", "GRPC_"))}
    return {**inherited, "PYTHONPATH": str(ROOT / "tests"), **(variables or {})}
