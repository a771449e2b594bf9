"""`graphsink run ... -- COMMAND` looks after the store's process."""

import pytest

from integration.support.deltas import history, lines
from integration.support.model import exported, model
from integration.support.programs import GRAPHSINK, is_alive, refusal
from integration.support.store_process import COMMAND
from integration.support.waiting import wait_until

DELTAS = history(500)
STORES = {
    "direct": [GRAPHSINK, "serve-store"],
    # The shell stays as the store's parent, as a start script often does.
    "under a shell": ["sh", "-c", '"$0" serve-store; exit', GRAPHSINK],
}


@pytest.fixture(params=STORES)
def sidecar(request, rig):
    sidecar = rig.sidecar("--file", rig.file(DELTAS), "--", *STORES[request.param])
    sidecar.at(len(DELTAS))
    return sidecar


def test_a_store_that_dies_is_started_again_and_refilled(sidecar):
    processes = sidecar.descendants()
    processes[0].kill()
    sidecar.wait_for(lambda status: status.store.rewinds == 1)
    sidecar.at(len(DELTAS))
    assert sidecar.graph() == model(DELTAS)
    assert len(sidecar.logged("starting it again")) == 1
    assert not any(map(is_alive, processes))


def test_the_store_is_stopped_on_exit(rig, sidecar):
    processes = sidecar.descendants()
    assert sidecar.stop() == 0
    assert processes and not any(map(is_alive, processes))
    assert not list(rig.folder.rglob("*.sock"))


def test_the_store_does_not_outlive_a_killed_sidecar(sidecar):
    processes = sidecar.descendants()
    assert processes
    sidecar.kill()
    wait_until(lambda: not any(map(is_alive, processes)), lambda: f"{processes} live on")


def test_the_store_has_time_to_shut_down(rig):
    dump = rig.path()
    rig.once("--file", rig.file(DELTAS), "--", *COMMAND, "--dump", dump)
    assert exported(dump.read_text()) == model(DELTAS)


def test_the_store_neither_reads_the_source_nor_writes_into_the_export(rig):
    noisy = ["sh", "-c", 'cat; echo hello; exec "$0" serve-store', GRAPHSINK]
    result = rig.once("--file", "-", "--export", "-", "--", *noisy, stdin=lines(DELTAS))
    assert exported(result.stdout) == model(DELTAS)
    assert "hello" in result.stderr


def test_the_store_serves_at_the_address_given(rig):
    address = rig.address()
    sidecar = rig.sidecar("--file", rig.file(DELTAS), "--store", address, "--", *STORES["direct"])
    assert sidecar.at(len(DELTAS)).store.address == address


def test_a_command_that_does_not_exist_is_named(rig):
    flags, missing = ["--listen", rig.address(), "--file", rig.file(DELTAS)], rig.path()
    assert str(missing) in refusal("run", *flags, "--", missing, code=1)


def test_once_gives_up_on_a_command_that_never_serves(rig):
    result = rig.once("--file", rig.file(DELTAS), "--", "sh", "-c", "exit 3", code=1)
    assert "status 3" in result.stderr
