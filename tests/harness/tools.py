"""Checkers that conda-forge lacks. Each goes under build/tools at first use, without root."""

import fcntl
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness.paths import BUILD

_TOOLS = BUILD / "tools"


class ToolError(RuntimeError):
    pass


def promtool() -> Path:
    """The one on the PATH, or else the system's package, unpacked."""
    if found := shutil.which("promtool"):
        return Path(found)
    if not shutil.which("apt-get"):
        raise ToolError("promtool, which comes with Prometheus, must be on the PATH")
    return _installed("promtool", _unpack_promtool) / "promtool"


def python_package(requirement: str) -> Path:
    """A folder for the PYTHONPATH, with the package and what it needs."""

    def install(folder: Path) -> None:
        _run(folder, sys.executable, "-m", "pip", "install", "--target", ".", requirement)

    return _installed(requirement.replace("==", "-"), install)


def _unpack_promtool(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        (work / "partial").mkdir()
        own_lists = ["-o", f"Dir::State::Lists={work}", "-o", f"Dir::Cache={work}"]
        _run(work, "apt-get", *own_lists, "update")
        # It has had a package of its own since Debian 13.
        is_apart = _run(work, "apt-cache", *own_lists, "pkgnames", "promtool")
        _run(work, "apt-get", *own_lists, "download", "promtool" if is_apart else "prometheus")
        _run(work, "dpkg-deb", "--extract", *work.glob("*.deb"), "files")
        shutil.copy(work / "files/usr/bin/promtool", folder)


def _installed(name: str, install: Callable[[Path], None]) -> Path:
    folder = _TOOLS / name
    _TOOLS.mkdir(parents=True, exist_ok=True)
    with (_TOOLS / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            unfinished = Path(tempfile.mkdtemp(dir=_TOOLS))
            install(unfinished)
            unfinished.rename(folder)
    return folder


def _run(folder: Path, *command: str | Path) -> str:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode != 0:
        raise ToolError(f"{command[0]} failed:\n{result.stdout}{result.stderr}")
    return result.stdout
