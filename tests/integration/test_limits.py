"""Each limit of docs/limits.md, at it and past it, under a memory cap."""

import contextlib
import json
import resource
import select
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from harness.paths import BUILD
from harness.pki import Authority, Mount
from integration.support.deltas import edge, lines, node, nodes, raw_node
from integration.support.memory import CAP_BYTES, MIB, capped_sidecar, run_capped
from integration.support.programs import GRAPHSINK
from integration.support.protos import connect, reader_pb, sink_pb
from integration.support.waiting import DEADLINE_SECONDS

Code = grpc.StatusCode
INGEST = "/graphsink.v1.Sink/Ingest"
STATUS = "/graphsink.v1.Sink/Status"
GET = "/graphsink.v1.GraphReader/Get"
MAPPING = "rules:\n- version: {field: v}\n  nodes:\n    a: {id: 'a:{id}'}\n"


def outcome(*arguments):
    """The exit status of a command, and all that it printed."""
    result = run_capped(GRAPHSINK, *arguments)
    return result.returncode, (result.stdout + result.stderr)[-4000:]


def assert_edge(at, past, words):
    assert at[0] == 0, at
    assert past[0] in (1, 2) and words in past[1], past


def record_of(size, start='"', unit="x", end='"'):
    """A node of exactly `size` bytes, most of which repeat `unit` in one property."""
    frame = raw_node("a", f'{{"p":{start}@{end}}}')
    count, spaces = divmod(size - len(frame) + 1, len(unit))
    return frame.replace("@", unit * count).replace(":", ":" + " " * spaces, 1)


@pytest.fixture
def pushed_to(rig):
    return capped_sidecar(rig, "--push", "--http", ":0")


def call(sidecar, method, request, **options):
    """The code and message that a request of these bytes gets."""
    with connect(sidecar.address) as channel:
        try:
            channel.unary_unary(method)(request, timeout=DEADLINE_SECONDS, **options)
        except grpc.RpcError as error:
            return error.code(), error.details()
    return Code.OK, ""


def http_socket(sidecar):
    host, port = sidecar.http_address().split(":")
    return socket.create_connection((host, int(port)), DEADLINE_SECONDS)


def assert_unharmed(sidecar):
    assert sidecar.http("/v1/records", json.dumps(node("after")))[0] == 200


def test_the_cap_bites(rig):
    result = run_capped(sys.executable, "-c", f"bytearray({CAP_BYTES})")
    assert "MemoryError" in result.stderr
    # The built-in store's graph has no limit.
    sidecar = capped_sidecar(rig, "--file", "-")
    with pytest.raises(BrokenPipeError):
        for number in range(2 * CAP_BYTES // MIB):
            sidecar.write(raw_node(str(number), f'{{"p":"{"x" * MIB}"}}') + "\n")
    assert sidecar.exit_status() == -signal.SIGABRT


@pytest.mark.parametrize(
    "shape",
    [('"', "x", '"'), ('"', "\\n", '"'), ("[", "1,", "1]")],
    ids=["text", "escapes", "list"],
)
def test_a_record_s_size(rig, shape):
    at, past = (rig.file(record_of(16 * MIB + extra, *shape) + "\n") for extra in (0, 1))
    run = ["run", "--once", "--listen", rig.address(), "--file"]
    for command in (["validate"], run):
        assert_edge(outcome(*command, at), outcome(*command, past), "limit of 16 MiB")


def test_a_record_s_size_on_a_topic(rig, new_topic):
    topic = new_topic()
    sidecar = capped_sidecar(rig, *topic.flags)
    topic.send([("node:a", record_of(16 * MIB + extra)) for extra in (0, 1)], codec="zstd")
    failure = sidecar.held("BROKEN_RULE")
    assert failure.offset == 1 and "limit of 16 MiB" in failure.reason


def test_a_record_may_be_as_wide_as_it_is_large(rig):
    names = [f"n{i}" for i in range(900_000)]
    wide = [node("a", 1, *names), node("b", **dict.fromkeys(names, 1))]
    assert outcome("validate", rig.file(wide))[0] == 0


def test_a_record_s_depth(rig):
    def nested(depth):
        inner = "[" * (depth - 1) + "]" * (depth - 1)
        return outcome("validate", rig.file(raw_node("a", f'{{}},"other":{inner}')))

    assert_edge(nested(64), nested(65), "more than 64 deep")
    assert "more than 64 deep" in nested(4 * MIB)[1]


def test_a_line_s_size(rig):
    def wrapped(size):
        return rig.file(json.dumps({"value": node("a")}).rjust(size) + "\n")

    under, past = wrapped(40 * MIB - 1), wrapped(40 * MIB)
    assert_edge(outcome("validate", under), outcome("validate", past), "limit of 16 MiB")


def test_a_line_longer_than_the_cap_costs_only_itself(rig):
    path = rig.file('{"kind":')
    with path.open("r+") as file:
        file.seek(CAP_BYTES)
        file.write("\n" + lines(nodes(2)))
    status, printed = outcome("validate", path)
    assert status == 1 and "2 deltas" in printed and "1 bad" in printed


def test_an_event_s_values(rig):
    def holding(values):
        event = json.dumps({"id": "a", "v": 1, "rest": [0] * (values - 4)})
        return outcome("validate", "--mapping", rig.file(MAPPING), rig.file(event))

    assert_edge(holding(1_000_000), holding(1_000_001), "1,000,000 JSON values")


def test_an_event_s_deltas(rig):
    elements = "".join(f"    n{i}: {{id: '{i}:{{id}}', properties: p}}\n" for i in range(100))
    mapping = rig.file(MAPPING + elements)

    def copying(size):
        event = rig.file(json.dumps({"id": "a", "v": 1, "p": "x" * size}))
        return outcome("validate", "--mapping", mapping, event)

    assert_edge(copying(160_000), copying(170_000), "limit of 16 MiB")
    assert "limit of 16 MiB" in copying(15 * MIB)[1]


def test_a_mapping_s_limits(rig):
    def loading(text):
        return outcome("validate", "--mapping", rig.file(text), rig.file(""))

    def with_elements(count):
        return loading(
            MAPPING + "".join(f"    n{i}: {{id: '{i}:{{id}}'}}\n" for i in range(count - 1))
        )

    at, past = (loading(MAPPING.ljust((256 << 10) + extra, "#")) for extra in (0, 1))
    assert_edge(at, past, "limit of 256 KiB")
    assert_edge(with_elements(1000), with_elements(1001), "1,000 nodes and edges")
    assert "16 deep" not in loading("[" * 16 + "]" * 16)[1]
    assert "16 deep" in loading("[" * 17 + "]" * 17)[1]
    assert loading("[" * 200_000)[0] == 2
    laughs = "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12))
    assert "2 MiB with aliases expanded" in loading("a0: &a0 x\n" + laughs)[1]


def test_a_config_file_s_limits(rig):
    def reading(text):
        flags = ["--once", "--listen", rig.address(), "--file", rig.file("")]
        return outcome("run", *flags, "--config", rig.file(text))

    def with_values(count):
        return reading("[kafka]\n" + "".join(f"k{i} = 1\n" for i in range(count - 1)))

    assert_edge(reading("#" * MIB), reading("#" * (MIB + 1)), "limit of 1 MiB")
    assert_edge(with_values(10_000), with_values(10_001), "10,000 keys and values")
    assert "64 bytes" in reading(f"[{'a.' * 5000}a]")[1]


def test_a_secret_file_s_size(rig):
    def reading(size):
        flags = ["--once", "--listen", rig.port(), "--file", rig.file("")]
        return outcome("run", *flags, "--token-file", rig.file("token".ljust(size)))

    assert_edge(reading(4 * MIB), reading(4 * MIB + 1), "limit of 4 MiB")


def test_no_file_option_reads_a_device_for_ever(rig):
    files, port = Mount(rig.path(), Authority().issue()), rig.port()
    run = f"run --once --listen {port}"
    kafka = f"{run} --brokers {rig.port()} --topic t --kafka security.protocol=sasl_ssl"
    commands = {
        "validate @": "is not text",
        f"{run} --file @": "is not text",
        f"{run} --file - --config @": "1 MiB",
        f"{run} --file - --mapping @": "256 KiB",
        f"{run} --file - --token-file @": "4 MiB",
        f"{run} --file - --tls-cert @ --tls-key {files.key}": "4 MiB",
        f"{run} --file - --tls-cert {files.cert} --tls-key @": "4 MiB",
        f"{run} --file - --store {rig.port()} --store-ca @": "4 MiB",
        f"{kafka} --kafka ssl.ca.location=@": "4 MiB",
        f"{kafka} --kafka-secret sasl.password=@": "4 MiB",
        f"status --address {port} --client-ca @": "4 MiB",
    }
    for command, words in commands.items():
        status, printed = outcome(*command.replace("@", "/dev/zero").split())
        assert status in (1, 2) and words in printed, (command, printed)


@pytest.mark.parametrize(
    "command",
    [
        "GRAPHSINK_STORE=127.0.0.1:0 GRAPHSINK_STORE_TOKEN_FILE=@ memory-store-go",
        "GRAPHSINK_STORE=127.0.0.1:0 GRAPHSINK_STORE_TOKEN_FILE=@ memory-store-python",
        "NEO4J_URI_FILE=@ graphsink-neo4j",
        "graphsink-nats --subject s --url nats://{port} --token-file @",
        "graphsink-nats --subject s --url nats://{port} --creds-file @",
    ],
)
def test_nor_does_another_program(rig, command):
    words = command.format(port=rig.port()).replace("@", "/dev/zero").split()
    words = [BUILD / "bin" / w if w.startswith(("graphsink-", "memory-")) else w for w in words]
    result = run_capped("env", *words)
    assert result.returncode > 0 and "4 MiB" in result.stderr, result.stderr[-1000:]


def test_a_push_s_size_and_records(pushed_to):
    def posting(body):
        return pushed_to.http("/v1/records", body)

    def ingesting(request):
        return call(pushed_to, INGEST, request)

    assert posting(record_of(16 * MIB))[0] == 200
    status, answer = posting(record_of(16 * MIB + 1))
    assert status == 413 and "16 MiB" in answer
    assert posting(lines(nodes(100_000))) == (200, '{"deltas":100000}\n')
    for body in ("{}\n" * 100_001, "[" + "1," * (8 * MIB - 2) + "1]"):
        status, answer = posting(body)
        assert status == 413 and "100,000" in answer

    def of_size(size):
        request = sink_pb.IngestRequest(records=[{"value": record_of(size - 10).encode()}])
        assert request.ByteSize() == size
        return request.SerializeToString()

    empty = sink_pb.IngestRequest(records=[{}]).SerializeToString()
    assert ingesting(of_size(16 * MIB))[0] == ingesting(empty * 100_000)[0] == Code.OK
    for request, words in [
        (of_size(16 * MIB + 1), "16 MiB"),
        (empty * 100_001, "100,000"),
        (empty * (8 * MIB), "1,000,000"),
    ]:
        code, message = ingesting(request)
        assert code == Code.OUT_OF_RANGE and words in message
    assert_unharmed(pushed_to)


def test_a_push_s_deltas(rig):
    mapping = MAPPING + "".join(
        f"    n{i}: {{id: '{i}:{{id}}', properties: p}}\n" for i in range(99)
    )
    sidecar = capped_sidecar(rig, "--push", "--http", ":0", "--mapping", rig.file(mapping))
    event = json.dumps({"id": "a", "v": 1, "p": "x" * 10_000}) + "\n"
    assert sidecar.http("/v1/records", event * 17)[0] == 200
    for count in (18, 1600):
        status, answer = sidecar.http("/v1/records", event * count)
        assert status == 413 and "17 MiB" in answer


@pytest.mark.parametrize("compression", [None, grpc.Compression.Gzip], ids=["plain", "gzip"])
def test_a_grpc_message_s_size(pushed_to, compression):
    def asking(size):
        request = reader_pb.GetRequest(node_ids=["x" * 1000]).SerializeToString() * (size // 1003)
        return call(pushed_to, GET, request, compression=compression)[0]

    assert asking(64 * MIB) == Code.OK
    assert asking(65 * MIB) == asking(CAP_BYTES + MIB) == Code.RESOURCE_EXHAUSTED
    assert_unharmed(pushed_to)


def test_a_grpc_message_s_items(pushed_to):
    one = reader_pb.GetRequest(edges=[{}]).SerializeToString()
    assert (
        call(pushed_to, GET, reader_pb.GetRequest(node_ids=[""]).SerializeToString() * 1_000_000)[0]
        == Code.OK
    )
    assert call(pushed_to, GET, one * 1_000_001)[0] == Code.OUT_OF_RANGE
    # Status is open to all, and has no fields: each of these is an unknown one.
    assert call(pushed_to, STATUS, one * (30 * MIB))[0] == Code.OUT_OF_RANGE
    assert_unharmed(pushed_to)


def test_a_query_s_answer(pushed_to):
    ring = [edge(f"e{i}", f"n{i}", "T", f"n{(i + 1) % 20_000}") for i in range(20_000)]
    assert pushed_to.http("/v1/records", lines([node("a", p="x" * MIB), *ring]))[0] == 200
    code, message = call(
        pushed_to, GET, reader_pb.GetRequest(node_ids=["a"] * 1000).SerializeToString()
    )
    assert code == Code.RESOURCE_EXHAUSTED and "64 MiB" in message
    most = ["--depth", 2**31 - 1, "--limit", 2**31 - 1]
    assert pushed_to.ask("neighbors", "n0", *most).stdout.count("\n") == 39_999


def test_many_large_grpc_requests_at_once(pushed_to):
    request = reader_pb.GetRequest(node_ids=["x" * 30 * MIB]).SerializeToString()
    with ThreadPoolExecutor(30) as callers:
        answers = callers.map(lambda _: call(pushed_to, STATUS, request), range(30))
        assert {code for code, _ in answers} <= {Code.OK, Code.RESOURCE_EXHAUSTED, Code.UNAVAILABLE}
    pushed_to.wait_until(lambda: call(pushed_to, STATUS, request)[0] == Code.OK)


def test_an_http_request_s_head(pushed_to):
    def getting(path="/livez", **headers):
        return pushed_to.http(path, **headers)[0]

    assert getting(one="x" * 8000) == getting("/livez?" + "x" * 8000) == 200
    assert getting(one="x" * 8192) == 400
    assert getting("/livez?" + "x" * 8192) == 414
    assert getting(**{f"h{i}": "x" for i in range(98)}) == 200
    assert getting(**{f"h{i}": "x" for i in range(99)}) == 400
    with http_socket(pushed_to) as endless, pytest.raises(ConnectionError):
        for _ in range(CAP_BYTES // MIB):
            endless.sendall(b"x" * MIB)
    assert_unharmed(pushed_to)


@pytest.mark.parametrize(("target", "status"), [("GET /livez", b"400"), ("POST /other", b"404")])
def test_only_a_push_s_body_is_read_into_memory(pushed_to, target, status):
    with http_socket(pushed_to) as upload:
        upload.sendall(f"{target} HTTP/1.1\r\nContent-Length: {99 * MIB}\r\n\r\nx".encode())
        answer = upload.recv(1000)
    assert answer.split()[1] == status and b"application/json" in answer


def test_a_compressed_body_counts_as_what_it_unpacks_to(pushed_to):
    def zstd_of_spaces(blocks):
        """A frame of run-length blocks, of 128 KiB each."""
        heads = [(128 << 10) << 3 | 2 | (i == blocks - 1) for i in range(blocks)]
        return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(h.to_bytes(3, "little") + b" " for h in heads)

    status, _ = pushed_to.http("/v1/records", zstd_of_spaces(8192), **{"Content-Encoding": "zstd"})
    # Whether httplib unpacks it at all depends on how that was built.
    assert status in (400, 413)
    assert_unharmed(pushed_to)


@pytest.mark.parametrize(
    ("drip", "status", "words"), [(b"", b"400", b"5 seconds"), (b" ", b"503", b"over a minute")]
)
def test_an_upload_s_time(pushed_to, drip, status, words):
    with http_socket(pushed_to) as upload:
        upload.sendall(b"POST /v1/records HTTP/1.1\r\nContent-Length: 200\r\n\r\n")
        for _ in range(2 * DEADLINE_SECONDS):
            if select.select([upload], [], [], 1)[0]:
                break
            upload.sendall(drip)
        answer = upload.recv(1000)
    assert answer.split()[1] == status and words in answer
    assert_unharmed(pushed_to)


def test_http_connections(rig):
    # Each thread's stack would count against the cap.
    sidecar = rig.sidecar("--push", "--http", ":0")
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    for pid in (0, sidecar.pid):
        resource.prlimit(pid, resource.RLIMIT_NOFILE, (most_files, most_files))

    def is_answered(connection):
        with contextlib.suppress(ConnectionError):
            connection.sendall(b"GET /livez HTTP/1.1\r\n\r\n")
            return connection.recv(1000).startswith(b"HTTP/1.1 200")

    with contextlib.ExitStack() as stack:
        kept = []
        while len(kept) < 2000 and is_answered(added := stack.enter_context(http_socket(sidecar))):
            kept.append(added)
            if len(kept) % 64 == 0:  # So that none is closed as idle.
                assert all(map(is_answered, kept))
        assert len(kept) == 1024
        stack.close()
        sidecar.wait_until(lambda: is_answered(stack.enter_context(http_socket(sidecar))))


def test_pushes_under_way(rig):
    sidecar = capped_sidecar(rig, "--push", "--http", ":0")
    with contextlib.ExitStack() as stack:
        uploads = [stack.enter_context(http_socket(sidecar)) for _ in range(256)]
        for upload in uploads:
            upload.sendall(b"POST /v1/records HTTP/1.1\r\nContent-Length: 9999\r\n\r\n")

        def is_full():
            for upload in uploads:
                upload.sendall(b" ")
            return sidecar.http("/v1/records", "{}")[0] == 429

        sidecar.wait_until(is_full)
        assert sidecar.http("/livez")[0] == 200
    sidecar.wait_until(lambda: sidecar.http("/v1/records", json.dumps(node("a")))[0] == 200)
