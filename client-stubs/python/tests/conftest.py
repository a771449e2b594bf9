import contextlib
import tempfile
from pathlib import Path

import pytest

from graphsink import Server
from support import Caller


@pytest.fixture
def folder():
    """Unlike tmp_path, short enough for a socket."""
    with tempfile.TemporaryDirectory(prefix="graphsink-") as name:
        yield Path(name)


@pytest.fixture
def address(folder):
    return f"unix:{folder}/store.sock"


@pytest.fixture
def served(address):
    """Serves a store until the test ends, and returns a caller of it."""
    with contextlib.ExitStack() as stack:

        def serve(store, **options):
            stack.enter_context(Server(store, address, **options))
            return stack.enter_context(Caller(address))

        yield serve
