"""Polls, so that no test depends on how fast the machine is."""

import time
from collections.abc import Callable

DEADLINE_SECONDS = 60


def wait_until[T](probe: Callable[[], T | None], explain: Callable[[], str]) -> T:
    """Returns the probe's first true answer."""
    __tracebackhide__ = True
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not (answer := probe()):
        if time.monotonic() > deadline:
            raise AssertionError(f"still waiting after {DEADLINE_SECONDS} s: {explain()}")
        time.sleep(0.03)
    return answer
