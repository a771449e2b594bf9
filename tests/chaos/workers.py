"""Threads that end together, and logs that outlive a failure."""

import contextlib
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path

from harness.server import Server

type Job = Callable[[], None]


def run_together(main: Sequence[Job], background: Sequence[Job], halt: threading.Event) -> None:
    """Sets `halt` when all of `main` are done or any job fails, and raises the first failure."""
    with ThreadPoolExecutor(len(main) + len(background)) as pool:
        try:
            unfinished = {pool.submit(job) for job in main}
            others = {pool.submit(job) for job in background}
            while unfinished:
                done, _ = wait(unfinished | others, return_when=FIRST_COMPLETED)
                for future in done:
                    future.result()
                unfinished -= done
        finally:
            halt.set()
        for future in others:
            future.result()


@contextlib.contextmanager
def log_folder(seed: int) -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="gs-chaos-"))
    try:
        yield folder
    except BaseException:
        print(f"Seed {seed} failed. Its logs are in {folder}", file=sys.stderr)
        raise
    shutil.rmtree(folder)


@contextlib.contextmanager
def logged_server[S: Server](server: S, folder: Path) -> Iterator[S]:
    """Runs it, and leaves the logs of all its lives in `folder`."""
    with server:
        try:
            yield server
        finally:
            logs = [*server.earlier_logs, server.log.read_bytes()]
            (folder / f"{server.name}.log").write_bytes(b"".join(logs))
