"""Kafka over TLS, mutual TLS and SASL, on the real broker."""

import base64
import http.server
import json
import socket
import ssl
import subprocess
import threading
import time

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from harness.paths import ROOT
from harness.pki import Authority, Mount
from harness.ports import HOST
from harness.secured_kafka import PASSWORD, USER
from integration.support.deltas import history, lines, nodes
from integration.support.model import exported, model
from integration.support.programs import GRAPHSINK, graphsink, refusal
from integration.support.security import request, tls_flags
from integration.support.topic import Topic
from integration.support.waiting import DEADLINE_SECONDS

CLIENT_SECRET = "oidc-client-secret"


@pytest.fixture
def topic(secured_kafka):
    topic = Topic(secured_kafka)
    topic.create(2)
    topic.publish(history(200))
    return topic


def settings(*pairs):
    return [f"--kafka={pair}" for pair in pairs]


def sasl(broker, mechanism):
    tls = ("security.protocol=sasl_ssl", f"ssl.ca.location={broker.ca}")
    return ["--brokers", broker.sasl, *settings(*tls, f"sasl.mechanism={mechanism}")]


def login(broker, mechanism, password_file):
    secret = f"--kafka-secret=sasl.password={password_file}"
    return [*sasl(broker, mechanism), *settings(f"sasl.username={USER}"), secret]


def mutual(broker, mount):
    files = {"ca": mount.ca, "certificate": mount.cert, "key": mount.key}
    locations = (f"ssl.{name}.location={path}" for name, path in files.items())
    return ["--brokers", broker.mutual_tls, *settings("security.protocol=ssl", *locations)]


def jwt(seconds_left):
    now = int(time.time())
    parts = [{"alg": "none"}, {"sub": USER, "iat": now - 7200, "exp": now + seconds_left}]
    encoded = (base64.urlsafe_b64encode(json.dumps(part).encode()).rstrip(b"=") for part in parts)
    return b".".join(encoded).decode() + "."


def problem(sidecar, text):
    status = sidecar.wait_for(lambda s: s.sources and text in s.sources[0].problem)
    return status.sources[0].problem


@pytest.mark.parametrize("mechanism", ["SCRAM-SHA-512", "PLAIN"])
def test_a_password_from_a_file_is_used_and_never_shown(secured_kafka, topic, rig, mechanism):
    flags = login(secured_kafka, mechanism, rig.file(f"\ufeff{PASSWORD}\r\n"))
    http = rig.port()
    more = ["--topic", topic.name, "--group", topic.name, "--http", http, "--kafka", "debug=all"]
    sidecar = rig.sidecar(*flags, *more)
    status = sidecar.caught_up(topic)
    assert sidecar.graph() == topic.expected()
    code, metrics = request(http, "/metrics")
    assert code == 200 and sidecar.stop() == 0
    assert topic.committed(topic.name) == topic.ends()
    assert "sasl.password" in sidecar.log()
    assert PASSWORD not in f"{sidecar.log()}{status}{metrics}"


def test_every_command_and_client_logs_in_from_variables(secured_kafka, rig):
    env = {
        "GRAPHSINK_BROKERS": secured_kafka.sasl,
        "GRAPHSINK_KAFKA": "security.protocol=SASL_SSL\nsasl.mechanism=SCRAM-SHA-512\n"
        f"sasl.username={USER}",
        "GRAPHSINK_KAFKA_SECRET": f"sasl.password={rig.file(PASSWORD)}",
        "SSL_CERT_FILE": str(secured_kafka.ca),
    }
    first, second, dead = (Topic(secured_kafka) for _ in range(3))
    for each in (first, second, dead):
        graphsink("topic", "declare", each.name, "--partitions", 1, env=env)
    deltas = history(100)
    graphsink("publish", "-", "--topic", first.name, stdin=lines(deltas), env=env)
    first.send([("node:bad", "{")])
    run = ["run", "--once", "--listen", rig.address(), "--topic"]
    onward = ["--store", f"topic:{second.name}", "--dead-letter-topic", dead.name]
    graphsink(*run, first.name, *onward, env=env)
    assert exported(graphsink(*run, second.name, "--export", "-", env=env).stdout) == model(deltas)
    assert len(dead.records()) == 1


def test_a_wrong_password_is_one_line_until_the_file_is_put_right(secured_kafka, topic, rig):
    password = rig.file("not-the-password")
    flags = [*login(secured_kafka, "SCRAM-SHA-512", password), "--topic", topic.name]
    line = refusal("topic", "declare", *flags, code=1)
    assert "Kafka refuses the login" in line and "not-the-password" not in line

    sidecar = rig.sidecar(*flags)
    problem(sidecar, "Kafka refuses the login")
    for _ in range(3):
        sidecar.status()
    assert len(sidecar.logged("SASL")) == 1 and "not-the-password" not in sidecar.log()
    password.write_text(PASSWORD)
    sidecar.caught_up(topic)


def test_a_broker_from_another_ca_is_not_trusted(secured_kafka, rig):
    """The system's CAs are the default, and they do not include the test's."""
    flags = ["--brokers", secured_kafka.sasl, "--kafka", "security.protocol=ssl", "--topic", "t"]
    assert "certificate verify failed" in refusal("topic", "declare", *flags, code=1)
    own = Mount(rig.path(), secured_kafka.authority.issue(USER) | {"ca.crt": Authority().pem})
    line = refusal("topic", "declare", "t", *mutual(secured_kafka, own), code=1)
    assert "certificate verify failed" in line


def test_a_token_file_is_followed(secured_kafka, topic, rig):
    old, new = jwt(-3600), jwt(3600)
    token = rig.file(old + "\n")
    flags = [*sasl(secured_kafka, "OAUTHBEARER"), "--topic", topic.name, "--kafka", "debug=all"]
    sidecar = rig.sidecar(*flags, "--kafka-secret", f"sasl.oauthbearer.token={token}")
    assert old not in problem(sidecar, "Kafka refuses the login")
    token.write_text(new)
    sidecar.caught_up(topic)
    assert old not in sidecar.log() and new not in sidecar.log()


@pytest.fixture
def token_endpoint(rig):
    """An OIDC provider for the client "sink". Its `ca` is who signed its certificate."""
    credentials = "Basic " + base64.b64encode(f"sink:{CLIENT_SECRET}".encode()).decode()
    token = jwt(3600)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"]))
            good = self.headers["Authorization"] == credentials and b"client_credentials" in form
            answer = {"access_token": token} if good else {"error": "invalid_client"}
            body = json.dumps(answer).encode()
            self.send_response(200 if good else 401)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    own = Mount(rig.path(), Authority().issue())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(own.cert, own.key)
    with http.server.ThreadingHTTPServer((HOST, 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url, server.ca, server.token = f"https://{HOST}:{server.server_port}", own.ca, token
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_oidc_client_credentials(secured_kafka, topic, rig, token_endpoint):
    oidc = ("method=oidc", "client.id=sink", f"token.endpoint.url={token_endpoint.url}")
    flags = [*sasl(secured_kafka, "OAUTHBEARER"), "--topic", topic.name]
    flags += settings(*(f"sasl.oauthbearer.{each}" for each in oidc))
    env = {"SSL_CERT_FILE": str(token_endpoint.ca), "no_proxy": HOST}

    def secret(text):
        return f"--kafka-secret=sasl.oauthbearer.client.secret={rig.file(text)}"

    line = refusal("topic", "declare", *flags, secret("wrong-secret"), env=env, code=1)
    assert "invalid_client" in line and "wrong-secret" not in line
    more = ["--group", topic.name, "--kafka", "debug=all"]
    sidecar = rig.sidecar(*flags, secret(CLIENT_SECRET), *more, env=env)
    sidecar.caught_up(topic)
    assert sidecar.stop() == 0 and topic.committed(topic.name) == topic.ends()
    assert CLIENT_SECRET not in sidecar.log() and token_endpoint.token not in sidecar.log()


def test_mutual_tls_across_a_rotation(secured_kafka, topic, rig):
    """The CA changes too, so neither side takes the other's old certificate."""
    broker = secured_kafka
    old = broker.authority.issue(USER)
    own = Mount(rig.path(), old)
    shared = ["--group", topic.name, "--", GRAPHSINK, "serve-store", "--shared"]
    sidecar = rig.sidecar(*mutual(broker, own), "--topic", topic.name, *shared)
    sidecar.caught_up(topic)

    broker.replace_authority()
    own.swap(old | {"ca.crt": broker.authority.pem})
    broker.restart()
    topic.publish(nodes(50, "later"))
    problem(sidecar, "alert")

    new = broker.authority.issue(USER)
    own.swap(new | {"tls.key": old["tls.key"]})
    sidecar.wait_until(lambda: sidecar.logged("is not the key of"))
    own.swap(new)
    sidecar.caught_up(topic)
    assert sidecar.graph() == topic.expected()
    sidecar.wait_until(lambda: topic.committed(topic.name) == topic.ends())


def test_a_locked_rsa_key_and_a_chain_with_an_empty_environment(secured_kafka, topic, rig):
    signer = secured_kafka.authority.ca.create_child_ca()
    issued = signer.issue_cert(HOST, common_name=USER, key_type=trustme.KeyType.RSA)
    locked = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(b"the key's password"),
    )
    chain = b"".join(each.bytes() for each in issued.cert_chain_pems)
    files = {"tls.crt": chain, "tls.key": locked, "ca.crt": secured_kafka.authority.pem}
    flags = [*mutual(secured_kafka, Mount(rig.path(), files)), "--topic", topic.name]
    assert "locked" in refusal("topic", "declare", *flags)

    flags += ["--kafka-secret", f"ssl.key.password={rig.file("the key's password")}"]
    command = [GRAPHSINK, "run", "--once", "--listen", rig.address(), "--export", "-", *flags]
    export = subprocess.check_output(command, env={}, text=True, timeout=DEADLINE_SECONDS)
    assert exported(export) == topic.expected()


def test_an_intermediate_may_be_among_the_cas(rig):
    """Only for a server that names no CAs: librdkafka would show any other no certificate."""
    root = trustme.CA()
    issued = root.create_child_ca().issue_cert(HOST)
    leaf, signer = (each.bytes() for each in issued.cert_chain_pems)
    cas = root.cert_pem.bytes() + signer
    own = Mount(
        rig.path(), {"tls.crt": leaf, "tls.key": issued.private_key_pem.bytes(), "ca.crt": cas}
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.verify_mode = ssl.CERT_REQUIRED
    root.configure_trust(context)
    root.issue_cert(HOST).configure_cert(context)
    with socket.create_server((HOST, 0)) as server:
        server.settimeout(DEADLINE_SECONDS)
        settings = {"ca": own.ca, "certificate": own.cert, "key": own.key}
        flags = [f"--kafka=ssl.{name}.location={path}" for name, path in settings.items()]
        brokers = f"{HOST}:{server.getsockname()[1]}"
        rig.sidecar("--brokers", brokers, "--topic=t", "--kafka=security.protocol=ssl", *flags)
        with context.wrap_socket(server.accept()[0], server_side=True) as connection:
            assert connection.getpeercert()


def test_verify_logs_in_to_kafka_and_to_a_store(secured_kafka, topic, rig):
    own, address = Mount(rig.path(), Authority().issue()), rig.port()
    rig.serve_store(address, *tls_flags("serve", own, "client-ca"))
    flags = [*login(secured_kafka, "SCRAM-SHA-512", rig.file(PASSWORD)), "--topic", topic.name]
    flags += ["--store", address, *tls_flags("store", own)]
    rig.once(*flags)
    assert graphsink("verify", *flags).stdout == ""


def test_mistakes_in_kafka_s_files_are_one_line(rig):
    flags = ["topic", "declare", "t", "--brokers", rig.port(), "--kafka=security.protocol=ssl"]
    mistakes = {
        "--kafka-secret=sasl.password=my-password": "names no file",
        "--kafka-secret=sasl.password=/my-password": "names no file",
        f"--kafka-secret=sasl.password={'my-password' * 30}": "names no file",
        f"--kafka-secret=sasl.password={rig.file(' \n')}": "is empty",
        f"--kafka-secret=sasl.password={rig.file('my-password'.encode('utf-16'))}": "UTF-8",
        f"--kafka-secret=sasl.oauthbearer.token={rig.file('my-password')}": "OAUTHBEARER",
        f"--kafka-secret=queued.min.messages={rig.file('my-password')}": "queued.min.messages",
        f"--kafka=ssl.ca.location={rig.file('my-password')}": "holds no PEM certificate",
    }
    for mistake, cause in mistakes.items():
        line = refusal(*flags, mistake)
        assert cause in line and "my-password" not in line


def test_the_config_file_in_the_docs(secured_kafka, topic, rig):
    config = (ROOT / "docs/security.md").read_text().split("```")[1].removeprefix("toml")
    ours = {
        "kafka:9093": secured_kafka.sasl,
        "/etc/kafka/ca.crt": secured_kafka.ca,
        '"graphsink"': f'"{USER}"',
        "/etc/kafka/password": rig.file(PASSWORD),
    }
    for shown, real in ours.items():
        config = config.replace(shown, str(real))
    flags = ["--config", rig.file(config, ".toml"), "--topic", topic.name, "--export", "-"]
    assert exported(rig.once(*flags).stdout) == topic.expected()
