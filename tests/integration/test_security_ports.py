"""TLS, tokens and socket modes at the sidecar's ports, and between it and a store."""

import base64
import contextlib
import os
import socket
import stat
import threading
from pathlib import Path

import grpc
import pytest

from harness.paths import BUILD
from harness.pki import Authority, Mount
from integration.support.consumer import Consumer
from integration.support.deltas import history, lines, node, nodes
from integration.support.model import exported, model
from integration.support.programs import GRAPHSINK, graphsink, refusal
from integration.support.protos import connect, reader_pb, sink_grpc, sink_pb, store_pb
from integration.support.security import request, tls_channel, tls_flags
from integration.support.waiting import DEADLINE_SECONDS

TOKEN = "a-token-of-the-test"
BEARER = {"authorization": f"Bearer {TOKEN}"}
PUSH = lines([node("pushed")])
OPEN_PATHS = ["/livez", "/readyz", "/ready", "/metrics"]
HEALTH = "/grpc.health.v1.Health/Check"


class Secured:
    """A sidecar that takes pushes, with both of its ports on TCP."""

    def __init__(self, rig, *flags):
        self.address, self.http = rig.port(), rig.port()
        ports = ["--listen", self.address, "--http", self.http]
        self.process = rig.process(GRAPHSINK, "run", "--push", *ports, *flags)
        self.process.wait_until(lambda: self.process.logged("status at"))

    def ask(self, command, *flags, code=0, env=None):
        return graphsink(command, "--address", self.address, *flags, code=code, env=env)

    def push(self, **how):
        return request(self.http, "/v1/records", PUSH, **how)[0]


def code_of(channel, method, metadata=None):
    """How a call with an empty request begins."""
    call = channel.unary_stream(method)(
        b"", metadata=list((metadata or {}).items()), timeout=DEADLINE_SECONDS
    )
    try:
        next(call, None)
    except grpc.RpcError as error:
        return error.code()
    call.cancel()
    return grpc.StatusCode.OK


def methods(*modules):
    services = [each for m in modules for each in m.DESCRIPTOR.services_by_name.values()]
    return {f"/{each.full_name}/{method.name}" for each in services for method in each.methods}


def refused(channel, names, metadata=None):
    unauthenticated = grpc.StatusCode.UNAUTHENTICATED
    return {name for name in names if code_of(channel, name, metadata) == unauthenticated}


def test_every_call_but_status_and_health_needs_the_token(rig):
    sidecar = Secured(rig, "--token-file", rig.file(f"\ufeff{TOKEN}\r\n"))
    every = methods(sink_pb, reader_pb) | {HEALTH}
    open_ones = {"/graphsink.v1.Sink/Status", "/graphsink.v1.Sink/WatchStatus", HEALTH}
    with connect(sidecar.address) as channel:
        for wrong in (None, {"authorization": f"Bearer {TOKEN}x"}, {"authorization": TOKEN}):
            assert refused(channel, every, wrong) == every - open_ones
        assert refused(channel, sorted(every), BEARER) == set()

    assert sidecar.push() == sidecar.push(headers={"authorization": "Bearer wrong"}) == 401
    assert "needs the token" in sidecar.ask("export", code=1).stderr
    variables = {"GRAPHSINK_TOKEN_FILE": str(rig.file(TOKEN))}
    assert sidecar.ask("export", env=variables).stdout == ""
    assert sidecar.push(headers=BEARER) == 200
    assert "pushed" in sidecar.ask("export", env=variables).stdout
    answers = [request(sidecar.http, path) for path in OPEN_PATHS]
    assert [code for code, _ in answers] == [200] * len(OPEN_PATHS)
    assert TOKEN not in f"{answers}{sidecar.ask('status').stdout}{sidecar.process.log()}"


def test_strangers_get_only_a_few_watches(rig):
    sidecar = Secured(rig, "--token-file", rig.file(TOKEN))
    watch = "/graphsink.v1.Sink/WatchStatus"
    with connect(sidecar.address) as channel:
        watches = [channel.unary_stream(watch)(b"") for _ in range(32)]
        assert all(next(each) for each in watches)
        assert code_of(channel, watch) == grpc.StatusCode.UNAUTHENTICATED
        assert code_of(channel, watch, BEARER) == code_of(channel, HEALTH) == grpc.StatusCode.OK


def test_a_push_is_refused_before_its_body_is_sent(rig):
    sidecar = Secured(rig, "--token-file", rig.file(TOKEN))
    host, port = sidecar.http.split(":")
    for expect in ("", "Expect: 100-continue\r\n"):
        with socket.create_connection((host, int(port)), DEADLINE_SECONDS) as connection:
            head = f"POST /v1/records HTTP/1.1\r\nHost: {host}\r\nContent-Length: 1000\r\n"
            connection.sendall(f"{head}{expect}\r\n".encode())
            assert connection.recv(4096).startswith(b"HTTP/1.1 401")

    answered = threading.Event()
    with connect(sidecar.address) as channel, pytest.raises(grpc.RpcError) as error:
        silence = iter(lambda: answered.wait(DEADLINE_SECONDS), True)
        channel.stream_unary("/graphsink.v1.Sink/Ingest")(silence, timeout=DEADLINE_SECONDS)
    answered.set()
    assert error.value.code() == grpc.StatusCode.UNAUTHENTICATED


def test_an_open_status_quotes_no_record(rig):
    file = rig.file(lines([node("fine"), node("private-id", 1, "not a label")]))
    sidecar = Secured(rig, "--file", file, "--token-file", rig.file(TOKEN))
    with connect(sidecar.address) as channel:
        sink = sink_grpc.SinkStub(channel)

        def held(metadata):
            status = sink.Status(sink_pb.SinkStatusRequest(), metadata=metadata)
            return [each.failure for each in status.partitions if each.HasField("failure")]

        (full,) = sidecar.process.wait_until(lambda: held(list(BEARER.items())))
        assert "not a label" in full.reason
        (bare,) = held([])
        watched = next(sink.WatchStatus(sink_pb.WatchStatusRequest()))
    assert (bare.line, bare.cause, bare.blamed) == (2, full.cause, True)
    shown = f"{bare}{watched}{request(sidecar.http, '/metrics')}{request(sidecar.http, '/readyz')}"
    assert "not a label" not in shown and "private-id" not in shown


def test_a_rotated_token_replaces_the_old_one(rig):
    token = rig.file(TOKEN)
    sidecar = Secured(rig, "--token-file", token)
    token.write_text("")
    assert (sidecar.push(headers=BEARER), sidecar.push()) == (200, 401)
    token.write_text("the-next-token")
    assert sidecar.push(headers=BEARER) == 401
    sidecar.ask("export", "--token-file", token)


def test_mutual_tls_at_both_ports_across_a_rotation(rig):
    first, second = Authority(), Authority()
    server, client = Mount(rig.path(), first.issue()), Mount(rig.path(), first.issue())
    sidecar = Secured(rig, *tls_flags("tls", server, "client-ca"))

    def admitted(identity):
        """Over gRPC, and over HTTP."""
        with tls_channel(sidecar.address, server.ca, identity) as channel:
            code = code_of(channel, "/graphsink.v1.GraphReader/Get")
        return code == grpc.StatusCode.OK, sidecar.push(ca=server.ca, identity=identity) == 200

    assert admitted(client) == (True, True)
    assert "pushed" in sidecar.ask("export", *tls_flags("client", client)).stdout
    stranger = Mount(rig.path(), second.issue())
    for identity in (None, stranger, Mount(rig.path(), first.issue(expired=True))):
        assert admitted(identity) == (False, False)
    assert request(sidecar.http, "/livez", ca=server.ca)[0] == 200
    sidecar.ask("status", "--client-ca", server.ca)
    assert "client certificate" in sidecar.ask("export", "--client-ca", server.ca, code=1).stderr
    assert "TLS" in sidecar.ask("status", code=1).stderr
    assert "TLS" in sidecar.ask("status", "--client-ca", stranger.ca, code=1).stderr

    server.swap(first.issue() | {"tls.key": first.issue()["tls.key"]})
    sidecar.process.wait_until(lambda: sidecar.process.logged("is not the key of"))
    assert admitted(client) == (True, True)

    server.swap(second.issue())
    sidecar.process.wait_until(lambda: admitted(stranger) == (True, True))
    assert admitted(client) == (False, False)


def test_a_certificate_is_no_token_where_no_ca_was_given(rig):
    own = Mount(rig.path(), Authority().issue())
    tls = ["--tls-cert", own.cert, "--tls-key", own.key]
    sidecar = Secured(rig, *tls, "--token-file", rig.file(TOKEN))
    assert sidecar.push(ca=own.ca, identity=own) == 401
    assert "needs the token" in sidecar.ask("export", *tls_flags("client", own), code=1).stderr
    sidecar.ask("export", "--client-ca", own.ca, "--token-file", rig.file(TOKEN))


@pytest.mark.parametrize("language", ["built-in", "go", "python", "scala"])
def test_a_store_over_mutual_tls(rig, language):
    program = [BUILD / "bin" / f"memory-store-{language}"]
    command = [GRAPHSINK, "serve-store"] if language == "built-in" else program
    authority, address = Authority(), rig.port()
    server, client = Mount(rig.path(), authority.issue()), Mount(rig.path(), authority.issue())
    files = {"CERT": server.cert, "KEY": server.key, "CLIENT_CA": server.ca}
    variables = {f"GRAPHSINK_SERVE_{name}": str(path) for name, path in files.items()}
    rig.process(*command, env={"GRAPHSINK_STORE": address, **variables})

    deltas = history(200)
    flags = ["--file", rig.file(deltas), "--store", address]
    # Python's gRPC can check a certificate only by demanding one in the handshake.
    why = "TLS" if language == "python" else "refuses the call"
    nameless = rig.sidecar(*flags, "--store-ca", server.ca)
    nameless.wait_for(lambda status: why in status.store.problem)
    nameless.stop()
    export = rig.once(*flags, *tls_flags("store", client), "--export", "-").stdout
    assert exported(export) == model(deltas)


def test_a_consumer_over_mutual_tls(rig):
    authority = Authority()
    server, client = Mount(rig.path(), authority.issue()), Mount(rig.path(), Authority().issue())
    identity = [(server.key.read_bytes(), server.cert.read_bytes())]
    consumer = Consumer(rig.port()).start(
        grpc.ssl_server_credentials(identity, authority.pem, True)
    )
    records = ["--file", rig.file('{"key": "a", "value": "event"}\n')]
    sidecar = rig.sidecar(*records, "--consumer", consumer.address, *tls_flags("store", client))
    sidecar.wait_for(lambda status: "TLS" in status.consumer.problem)
    assert not consumer.requests
    client.swap(authority.issue())
    sidecar.at(1)
    assert sidecar.graph() == model([node("a", 0, value="event")])
    consumer.stop()


def test_the_sidecar_follows_its_own_certificates_and_token(rig):
    first, second, address = Authority(), Authority(), rig.port()
    server, client = Mount(rig.path(), second.issue()), Mount(rig.path(), first.issue())
    rig.serve_store(address, *tls_flags("serve", server, "client-ca"))
    file = rig.file(nodes(3))
    sidecar = rig.sidecar("--file", file, "--store", address, *tls_flags("store", client))
    sidecar.wait_for(lambda status: "TLS" in status.store.problem)
    client.swap(second.issue())
    sidecar.at(3)

    address, token = rig.port(), rig.file("an-old-token")
    rig.serve_store(address, "--store-token-file", rig.file(TOKEN))
    with connect(address) as channel:
        every = methods(store_pb, reader_pb)
        assert refused(channel, every | {HEALTH}) == every
    sidecar = rig.sidecar("--file", file, "--store", address, "--store-token-file", token)
    sidecar.wait_for(lambda status: "the token is wrong" in status.store.problem)
    token.write_text(TOKEN)
    sidecar.at(3)
    assert TOKEN not in sidecar.log() and "an-old-token" not in sidecar.log()


def test_the_conformance_kit_over_mutual_tls(rig):
    own, address = Mount(rig.path(), Authority().issue()), rig.port()
    store = [GRAPHSINK, "serve-store", *tls_flags("serve", own, "client-ca")]
    result = graphsink("conformance", "--store", address, *tls_flags("store", own), "--", *store)
    assert " 0 failed, 0 not run" in result.stdout


def test_an_unguarded_store_does_not_start_beyond_loopback():
    line = refusal("serve-store", "--listen", "192.0.2.1:7000")
    assert "GRAPHSINK_STORE_TOKEN_FILE" in line and "GRAPHSINK_SERVE_CLIENT_CA" in line


@pytest.mark.parametrize(("given", "mode"), [("", 0o600), ("660", 0o660)])
def test_a_socket_has_its_mode_and_asks_for_no_token(rig, given, mode):
    flags = ["--file", rig.file(nodes(3)), "--http", rig.port(), "--token-file", rig.file(TOKEN)]
    sidecar = rig.sidecar(*flags, env={"GRAPHSINK_SOCKET_MODE": given})
    sidecar.at(3)
    assert len(sidecar.graph()) == 3
    path = sidecar.address.removeprefix("unix:")
    for each in (path, f"{path}.lock"):
        assert stat.S_IMODE(Path(each).stat().st_mode) == mode


def test_a_started_store_has_none_of_the_sidecar_s_sockets(rig, new_topic):
    sidecar = Secured(rig, *new_topic().flags, "--", GRAPHSINK, "serve-store")
    sidecar.ask("wait")
    (first,) = sidecar.process.descendants()
    first.kill()  # The next one starts while every connection is open.
    sidecar.process.wait_until(lambda: len(sidecar.process.logged("serving the in-memory")) == 2)
    (store,) = sidecar.process.descendants()

    def sockets(pid):
        found = set()
        for link in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                found.add(os.fspath(link.readlink()))
        return {each for each in found if each.startswith("socket:")}

    assert len(sockets(sidecar.process.pid)) >= 3
    assert sockets(store.pid) & sockets(sidecar.process.pid) == set()


def test_mistakes_in_the_files_are_one_line(rig):
    own, other = (Mount(rig.path(), Authority().issue()) for _ in range(2))
    cut_short = rig.file(own.ca.read_bytes() + other.ca.read_bytes()[:200])
    old_mac = rig.file(own.cert.read_bytes().replace(b"\n", b"\r"))
    encoded_key = base64.b64encode(own.key.read_bytes()).decode()
    pair = ["--tls-cert", own.cert, "--tls-key", own.key]
    mistakes = [
        (["--tls-cert", own.cert], "give both --tls-cert and --tls-key"),
        (["--tls-cert", old_mac, "--tls-key", own.key], "bare carriage return"),
        (["--tls-client-ca", own.ca], "needs --tls-cert"),
        (["--tls-cert", own.cert, "--tls-key", other.key], "is not the key of"),
        (["--tls-cert", own.cert, "--tls-key", own.cert], "no PEM private key"),
        (["--tls-cert", own.cert, f"--tls-key={own.key.read_text()}"], "takes a path"),
        (["--tls-cert", own.cert, "--tls-key", encoded_key], "takes a path"),
        ([*pair, "--tls-client-ca", cut_short], "cut short"),
        (["--token-file", rig.path()], "names no file"),
        (["--token-file", rig.folder], "Is a directory"),
        (["--token-file", rig.file("two\nlines")], "one line"),
        (["--socket-mode", "rw"], "such as 600"),
        (["--store", rig.port(), "--store-cert", own.cert], "needs --store-ca"),
    ]
    for flags, cause in mistakes:
        line = refusal("run", "--push", "--listen", rig.port(), *flags)
        assert cause in line and "PRIVATE KEY" not in line and encoded_key[:40] not in line
