"""Fails a batch or a record whose code called a coroutine and never awaited it.

Its writes did not happen, so an OK would lose them. Python's only sign of that is a warning.
"""

import contextlib
import re
import warnings
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

_NEVER_AWAITED = re.compile(r"coroutine .* was never awaited", re.IGNORECASE)
# By default a warning comes once, and the retry would then pass.
_ALWAYS = ("always", _NEVER_AWAITED, RuntimeWarning, None, 0)

# Tasks inherit it, so it follows the user's code onto an event loop.
_dropped: ContextVar[list[str]] = ContextVar("graphsink_dropped_coroutines")


class _Listener:
    """Takes the place of `warnings.showwarning`, and passes every warning on."""

    def __init__(self, show: Callable[..., None]) -> None:
        self._show = show

    def __call__(self, message: Warning | str, *where: Any, **named: Any) -> None:
        if found := _NEVER_AWAITED.match(str(message)):
            _dropped.get([]).append(found[0])
        self._show(message, *where, **named)


@contextlib.contextmanager
def watch() -> Iterator[Callable[[], None]]:
    """Gives a function that raises if this context has dropped a coroutine."""
    # Libraries and test runners change the filters and the hook at any time.
    if not warnings.filters or warnings.filters[0] != _ALWAYS:
        warnings.filterwarnings("always", _NEVER_AWAITED.pattern, RuntimeWarning)
    if not isinstance(warnings.showwarning, _Listener):
        warnings.showwarning = _Listener(warnings.showwarning)
    dropped: list[str] = []

    def check() -> None:
        if dropped:
            raise RuntimeError(f"{dropped[0]}; add the missing `await`, in an `async def`")

    token = _dropped.set(dropped)
    try:
        yield check
    finally:
        _dropped.reset(token)
