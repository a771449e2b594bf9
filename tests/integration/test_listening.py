"""No server takes another's address."""

from contextlib import closing

import pytest

from harness.ports import Port
from integration.support.deltas import nodes
from integration.support.programs import graphsink, refusal


@pytest.fixture(params=["unix", "tcp"])
def address(request, rig):
    with closing(Port()) as port:
        yield port.address if request.param == "tcp" else rig.address()


def test_a_second_server_fails_and_the_first_goes_on(rig, address):
    rig.serve_store(address)
    for command in (["serve-store"], ["run", "--file", rig.file("")]):
        line = refusal(*command, "--listen", address, code=1)
        assert address in line and "in use" in line
    rig.once("--file", rig.file(nodes(3)), "--store", address)
    assert graphsink("export", "--address", address).stdout.count("\n") == 3


def test_another_program_s_address_is_left_alone(rig, address):
    store = rig.store(address)
    assert "in use" in refusal("serve-store", "--listen", address, code=1)
    rig.once("--file", rig.file(nodes(3)), "--store", address)
    assert len(store.graph()) == 3


def test_a_killed_server_s_address_is_free(rig, address):
    rig.serve_store(address).kill()
    assert rig.serve_store(address).stop() == 0


def test_a_file_is_not_replaced_by_a_socket(rig):
    path = rig.file("precious")
    assert "not a socket" in refusal("serve-store", "--listen", f"unix:{path}", code=1)
    assert path.read_text() == "precious"
