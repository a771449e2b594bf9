"""TLS, tokens and socket modes, between the SDK's own client and server on loopback."""

import asyncio
import codecs
import stat

import grpc
import pytest
import trustme

from graphsink import (
    AsyncClient,
    Client,
    Consumer,
    Graph,
    Server,
    Unauthenticated,
    Unavailable,
    done,
)
from graphsink._address import Address
from graphsink._connection import Credentials
from support import PATIENCE, Caller, request


class Files:
    """A CA, and a pair from it for each side, in files that `issue` replaces."""

    def __init__(self, folder):
        folder.mkdir()
        self.ca = folder / "ca.pem"
        self.server = {"cert_file": folder / "server.pem", "key_file": folder / "server.key"}
        self.client = {"cert_file": folder / "client.pem", "key_file": folder / "client.key"}
        self.issue()

    def issue(self):
        ca = trustme.CA()
        ca.cert_pem.write_to_path(self.ca)
        for side in (self.server, self.client):
            issued = ca.issue_cert("127.0.0.1")
            issued.cert_chain_pems[0].write_to_path(side["cert_file"])
            issued.private_key_pem.write_to_path(side["key_file"])


@pytest.fixture
def files(folder):
    return Files(folder / "tls")


@pytest.fixture
def token(folder):
    (folder / "token").write_text("first-secret\n")
    return folder / "token"


def ask(server, **options):
    with Client(server.address, **options) as client:
        return client.get(["a"])


def test_tls_needs_the_right_ca(folder, files):
    with Server(Graph(), ":0", **files.server) as server:
        assert ask(server, ca_file=files.ca) == []
        for options in ({}, {"ca_file": Files(folder / "other").ca}):
            with pytest.raises(Unavailable):
                ask(server, **options)


def test_mutual_tls_from_variables(folder, files, monkeypatch):
    for path in files.ca.parent.iterdir():
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    for name, path in {
        "SERVE_CERT": files.server["cert_file"],
        "SERVE_KEY": files.server["key_file"],
        "SERVE_CLIENT_CA": files.ca,
        "CLIENT_CA": files.ca,
    }.items():
        monkeypatch.setenv(f"GRAPHSINK_{name}", str(path))
    with Server(Graph(), ":0") as server:
        for options in ({}, Files(folder / "other").client):
            with pytest.raises(Unavailable):
                ask(server, **options)
        monkeypatch.setenv("GRAPHSINK_CLIENT_CERT", str(files.client["cert_file"]))
        monkeypatch.setenv("GRAPHSINK_CLIENT_KEY", str(files.client["key_file"]))
        assert ask(server) == []


def test_both_sides_take_up_a_rotation(folder, files):
    old = {"ca_file": files.ca, **files.client}
    old = {name: copy(path, folder) for name, path in old.items()}
    server = Server(Graph(), ":0", client_ca_file=files.ca, **files.server)

    async def main():
        async with AsyncClient(server.address, ca_file=files.ca, **files.client) as client:
            # It has not connected yet, so it needs the new files to get in.
            files.issue()
            assert await client.get(["a"]) == []

    with server:
        assert ask(server, **old) == []
        asyncio.run(main())
        with pytest.raises(Unavailable):
            ask(server, **old)


def copy(path, folder):
    (folder / path.name).write_bytes(path.read_bytes())
    return folder / path.name


def test_a_half_written_pair_keeps_the_old_one(folder, files, caplog):
    other = Files(folder / "other")
    with Server(Graph(), ":0", **files.server) as server:
        copy(other.server["cert_file"], files.ca.parent)
        assert ask(server, ca_file=files.ca) == ask(server, ca_file=files.ca) == []
        assert caplog.text.count("keeping what was read before") == 1
        copy(other.server["key_file"], files.ca.parent)
        assert ask(server, ca_file=other.ca) == []


def test_a_token_guards_all_but_health(folder, token, monkeypatch):
    monkeypatch.setenv("GRAPHSINK_STORE_TOKEN_FILE", str(token))
    mine = folder / "mine"
    graph = Graph()
    with Server(graph, ":0") as server, Caller(server.address) as caller:
        assert caller.health() == b"\x08\x01"
        assert caller.start_apply(request("a")).code() == grpc.StatusCode.UNAUTHENTICATED
        assert graph.node("a") is None
        monkeypatch.setenv("GRAPHSINK_TOKEN_FILE", str(mine))
        mine.write_text("first-secre")
        with Client(server.address) as client:
            with pytest.raises(Unauthenticated) as failure:
                list(client.scan())
            assert "secre" not in str(failure.value)
            mine.write_bytes(codecs.BOM_UTF8 + b" first-secret\r\n")
            assert client.get(["a"]) == []


def test_a_token_guards_a_consumer(token):
    with (
        Server(Consumer(lambda _: done()), ":0", token_file=token) as server,
        Caller(server.address) as caller,
    ):
        call = caller.channel.unary_unary("/graphsink.v1.Consumer/Consume")
        assert call.future(b"", PATIENCE).code() == grpc.StatusCode.UNAUTHENTICATED
        assert call(b"", PATIENCE, [("authorization", "Bearer first-secret")]) == b""


def test_a_token_rotates_under_tls(folder, files, token):
    mine = copy(token, files.ca.parent)
    with (
        Server(Graph(), ":0", token_file=token, **files.server) as server,
        Client(server.address, ca_file=files.ca, token_file=mine) as client,
    ):
        token.write_text("")
        assert client.get(["a"]) == []
        token.write_text("second-secret")
        with pytest.raises(Unauthenticated):
            client.get(["a"])
        mine.write_text("second-secret")
        assert client.get(["a"]) == []


def test_a_unix_socket_uses_neither(address, folder):
    absent = dict.fromkeys(("cert_file", "key_file", "token_file"), folder / "absent")
    with Server(Graph(), address, **absent) as server:
        assert ask(server, **absent) == []


def test_the_socket_mode_is_the_lock_files_too(address, folder, monkeypatch):
    monkeypatch.setenv("GRAPHSINK_SOCKET_MODE", "660")
    for options, mode in (({}, 0o660), ({"socket_mode": 0o600}, 0o600)):
        with Server(Graph(), address, **options):
            assert [stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()] == [mode] * 2
    with pytest.raises(ValueError, match="socket_mode must be octal"):
        Server(Graph(), address, socket_mode=660)
    monkeypatch.setenv("GRAPHSINK_SOCKET_MODE", "rw")
    with pytest.raises(ValueError, match="GRAPHSINK_SOCKET_MODE must be octal"):
        Server(Graph(), address)


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "192.0.2.1", "127.0.0.1.invalid"])
def test_beyond_loopback_a_server_needs_a_guard(host, files, token):
    """Nothing is started, so nothing is bound."""
    for options in ({}, files.server):
        with pytest.raises(ValueError, match=r"not loopback.*GRAPHSINK_STORE_TOKEN_FILE"):
            Server(Graph(), f"{host}:0", **options)
    Server(Graph(), f"{host}:0", token_file=token)
    Server(Graph(), f"{host}:0", client_ca_file=files.ca, **files.server)


@pytest.mark.parametrize("host", ["", "localhost", "127.8.0.1", "[::1]", "[::ffff:127.0.0.1]"])
def test_what_is_loopback(host):
    assert Address.parse(f"{host}:1").is_loopback


def test_a_token_in_the_clear_beyond_loopback_is_logged(files, token, caplog):
    far = Address.parse("192.0.2.1:7626")
    Credentials(Address.parse(":7626"), token_file=token)
    Credentials(far, ca_file=files.ca, token_file=token)
    assert not caplog.records
    Credentials(far, token_file=token)
    assert "in the clear" in caplog.text and "secret" not in caplog.text


def test_a_wrong_file_is_named_and_its_content_is_not(folder, files, token):
    (folder / "empty").write_text(" \n")
    (folder / "lines").write_text("a-secret\nb-secret")
    pair = files.server
    for options, text in [
        ({"token_file": folder / "absent"}, "the file of token_file: No such file"),
        ({"token_file": "/a-secret" * 100}, "the file of token_file"),
        ({"token_file": folder / "empty"}, "is empty"),
        ({"token_file": folder / "lines"}, "one line"),
        ({"cert_file": pair["cert_file"]}, "TLS needs both"),
        ({"client_ca_file": files.ca}, "TLS needs both"),
        ({**pair, "key_file": files.client["key_file"]}, "its unencrypted key"),
        ({**pair, "key_file": "-----BEGIN secret"}, "the file of key_file"),
        ({**pair, "client_ca_file": token}, "does not hold PEM certificates"),
    ]:
        with pytest.raises(ValueError, match=text) as failure:
            Server(Graph(), ":0", **options)
        assert "secret" not in str(failure.value)
    with pytest.raises(ValueError, match="GRAPHSINK_CLIENT_CA"):
        Client(":1", **files.client)
