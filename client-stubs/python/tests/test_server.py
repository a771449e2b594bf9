import asyncio
import os
import signal
import socket
import stat
import subprocess
import sys

import pytest

from graphsink import CannotListen, Graph, Server
from support import PATIENCE, Caller, eventually, request, running


def test_a_socket_is_private_and_is_cleaned_up(folder):
    path = folder / "odd %41?# name.sock"
    with Server(Graph(), f"unix:{path}"):
        assert path.is_socket() and stat.S_IMODE(path.stat().st_mode) == 0o600
    assert list(folder.iterdir()) == []


def test_a_second_process_on_the_socket_fails_clearly(served, address):
    caller = served(Graph(), name="first")
    second = subprocess.run(
        [sys.executable, "-m", "graphsink"],
        env={**os.environ, "GRAPHSINK_STORE": address},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert second.returncode == 1
    assert f"cannot listen on {address}: it is in use" in second.stderr
    assert caller.status().name == "first"


def test_a_listener_without_the_lock_is_left_alone_until_it_is_stale(address):
    with socket.socket(socket.AF_UNIX) as other:
        other.bind(address.removeprefix("unix:"))
        other.listen()
        with pytest.raises(CannotListen, match="in use"):
            Server(Graph(), address).start()
    with Server(Graph(), address), Caller(address) as caller:
        assert caller.status().name == "Graph"


def test_a_file_is_never_replaced(folder):
    path = folder / "notes"
    path.write_text("mine")
    with pytest.raises(CannotListen, match="not a socket"):
        Server(Graph(), f"unix:{path}").start()
    assert path.read_text() == "mine"


def test_a_missing_folder_is_named(folder):
    with pytest.raises(CannotListen, match="folder must exist"):
        Server(Graph(), f"unix:{folder}/absent/store.sock").start()


def test_a_bare_port_is_loopback_and_is_not_shared():
    with Server(Graph(), ":0", name="first") as server, Caller(server.address) as caller:
        assert server.address.startswith("127.0.0.1:")
        with pytest.raises(CannotListen, match="in use"):
            Server(Graph(), server.address).start()
        assert caller.status().name == "first"


@pytest.mark.parametrize(
    ("store", "address", "options", "error", "text"),
    [
        (Graph(), None, {}, ValueError, "set GRAPHSINK_STORE"),
        (Graph(), "store.sock", {}, ValueError, "not an address"),
        (Graph(), ":70000", {}, ValueError, "not an address"),
        (Graph(), "unix:" + "x" * 108, {}, ValueError, "too long"),
        (Graph(), ":0", {"shared": True}, ValueError, "needs a checkpoints"),
        (Graph(), ":0", {"max_concurrent_calls": 0}, ValueError, "from 1 to 32"),
        (Graph(), ":0", {"batch_size": 1}, TypeError, "not an option"),
        (Graph, ":0", {}, TypeError, "an object with an apply"),
    ],
)
def test_a_mistake_fails_at_the_start(monkeypatch, store, address, options, error, text):
    monkeypatch.delenv("GRAPHSINK_STORE", raising=False)
    with pytest.raises(error, match=text):
        Server(store, address, **options)


def test_async_with_applies_on_the_callers_loop_and_leaves_signals_alone(address):
    loops = []

    class Store:
        async def apply(self, batch):
            loops.append(asyncio.get_running_loop())
            return [0]

    async def main():
        handlers = [signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)]
        async with Server(Store(), address):
            assert handlers == [signal.getsignal(signal.SIGTERM), signal.getsignal(signal.SIGINT)]
            with Caller(address) as caller:
                assert (await asyncio.to_thread(caller.apply, request("a"))).stale_rows == [0]
        assert loops == [asyncio.get_running_loop()]

    asyncio.run(main())


def test_a_restarted_server_has_its_checkpoints(address):
    server = Server(Graph(), address)
    with server, Caller(address) as caller:
        caller.apply(request("a", span=(0, 4)))
    with server, Caller(address) as caller:
        assert caller.positions() == [4]


SLOW_STORE = """
import asyncio, graphsink
class Slow:
    async def apply(self, batch):
        print("begun", flush=True)
        await asyncio.sleep(0.4)
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.parametrize(
    "main", ["graphsink.serve(Slow())", "asyncio.run(graphsink.serve_async(Slow()))"]
)
def test_a_signal_lets_apply_finish(folder, address, number, main):
    environment = {**os.environ, "GRAPHSINK_STORE": address}
    command = (sys.executable, "-c", SLOW_STORE + main)
    with running(*command, env=environment, stdout=subprocess.PIPE) as process:
        with Caller(address) as caller:
            eventually(lambda: caller.start_apply(request(), timeout=PATIENCE).exception() is None)
            process.stdout.readline()
            call = caller.start_apply(request("a"))
            assert process.stdout.readline() == b"begun\n"
            process.send_signal(number)
            assert call.exception() is None
        assert process.wait(PATIENCE) == 0
    assert list(folder.iterdir()) == []


def test_checkpoints_that_are_not_a_method_are_refused():
    class Store(Graph):
        @property
        def checkpoints(self):
            return []

    with pytest.raises(TypeError, match="checkpoints must be a method"):
        Server(Store(), ":0")


STUCK_STORE = """
import time, graphsink

class Store:
    def apply(self, batch):
        if len(batch):
            print("begun", flush=True)
            time.sleep(3600)

graphsink.serve(Store())
"""


def test_a_second_signal_ends_a_store_that_is_stuck(address):
    environment = {**os.environ, "GRAPHSINK_STORE": address}
    command = (sys.executable, "-c", STUCK_STORE)
    with (
        running(*command, env=environment, stdout=subprocess.PIPE) as process,
        Caller(address) as caller,
    ):
        eventually(lambda: caller.start_apply(request(), timeout=PATIENCE).exception() is None)
        call = caller.start_apply(request("a"))
        assert process.stdout.readline() == b"begun\n"
        eventually(lambda: process.terminate() or process.poll() is not None)
        assert call.exception() is not None
