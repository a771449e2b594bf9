"""Records that writers send to the sidecar, over HTTP and gRPC."""

import contextlib
import json
import os
import select
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from integration.support.deltas import history, lines, node, nodes
from integration.support.model import model
from integration.support.programs import refusal
from integration.support.protos import sink_pb
from integration.support.waiting import wait_until

PUSH = ["--push", "--http", ":0"]
Code = grpc.StatusCode


def post(sidecar, body, **headers):
    status, answer = sidecar.http("/v1/records", body, **headers)
    return status, json.loads(answer)


def ingest(sidecar, *records):
    try:
        return sidecar.call("Ingest", sink_pb.IngestRequest(records=records))
    except grpc.RpcError as error:
        return error


def pushed(delta, **fields):
    return {"value": json.dumps(delta).encode(), **fields}


BODIES = {
    "lines": lines(nodes(3)),
    "as an editor saves them": "\ufeff" + lines(nodes(3)).replace("\n", "\r\n\r\n"),
    "carriage returns": lines(nodes(3)).replace("\n", "\r"),
    "an array": json.dumps(nodes(3)),
    "an indented array": "\ufeff" + json.dumps(nodes(3), indent=2),
}


@pytest.mark.parametrize("name", BODIES)
def test_each_form_of_body_is_applied_before_the_answer(rig, name):
    store = rig.store(delay_seconds=(0.1, 0.1))
    sidecar = rig.sidecar(*PUSH, "--store", store.address)
    assert post(sidecar, BODIES[name].encode()) == (200, {"deltas": 3})
    assert store.graph() == model(nodes(3))
    assert [len(call.request.ranges) for call in store.calls] == [0]


def test_an_indented_object_a_chunked_body_and_a_form_type_are_taken(rig):
    sidecar = rig.sidecar(*PUSH)
    assert post(sidecar, json.dumps(node("one"), indent=2))[0] == 200
    assert post(sidecar, iter([lines(nodes(2, "c")).encode()]))[0] == 200
    # As `curl --data-binary` sends it.
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert post(sidecar, lines(nodes(500)), **form)[0] == 200
    assert sidecar.graph() == model([node("one"), *nodes(2, "c"), *nodes(500)])


def test_many_writers_share_batches_beside_a_topic(rig, new_topic):
    topic, store = new_topic(2), rig.store(delay_seconds=(0.02, 0.02))
    deltas = history(2400)
    topic.publish(deltas[:1200])
    sidecar = rig.sidecar(*PUSH, *topic.flags, "--store", store.address)

    def write(number):
        part = deltas[1200 + 4 * number :][:4]
        if number % 2:
            return post(sidecar, lines(part))[1]["deltas"]
        return ingest(sidecar, *map(pushed, part)).deltas

    with ThreadPoolExecutor(32) as writers:
        assert list(writers.map(write, range(300))) == [4] * 300
    sidecar.ask("wait")
    assert store.graph() == model(deltas)
    assert len(store.calls) < 300


def test_a_bad_record_refuses_its_whole_request(rig):
    sidecar = rig.sidecar(*PUSH)
    status, answer = post(sidecar, lines([node("a"), node("b", -1), node("c")]))
    assert status == 400 and "record 2" in answer["error"] and "'version'" in answer["error"]
    error = ingest(sidecar, pushed(node("a")), pushed(node("b"), key=b"node:a"))
    assert error.code() == Code.INVALID_ARGUMENT and "record 2" in error.details()
    for body in ("", "[", "[{}] x", "{", b"\xff\xfe", "[" * 100_000):
        assert post(sidecar, body)[0] == 400
    assert sidecar.graph() == {}
    assert sidecar.in_state("CAUGHT_UP").ready


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_named(rig, encoding):
    status, answer = post(rig.sidecar(*PUSH), lines(nodes(2)).encode(encoding))
    assert status == 400 and "UTF-16" in answer["error"]


def test_the_body_of_a_refused_request_is_never_taken_for_the_next(rig):
    sidecar = rig.sidecar(*PUSH)
    inner = json.dumps(node("smuggled"))
    body = f"POST /v1/records HTTP/1.1\r\nHost: x\r\nContent-Length: {len(inner)}\r\n\r\n{inner}"
    head = f"POST /v1/records HTTP/1.1\r\nHost: x\r\nOrigin: null\r\nContent-Length: {len(body)}"
    host, port = sidecar.http_address().split(":")
    with socket.create_connection((host, int(port))) as connection:
        connection.sendall(f"{head}\r\n\r\n{body}".encode())
        connection.shutdown(socket.SHUT_WR)
        answers = connection.makefile("rb").read()
    assert answers.startswith(b"HTTP/1.1 403") and answers.count(b"HTTP/1.1") == 1
    assert sidecar.graph() == {}


@pytest.mark.parametrize(("code", "status"), [(Code.INVALID_ARGUMENT, 400), (Code.INTERNAL, 500)])
def test_what_the_store_refuses_goes_back_to_its_sender_alone(rig, code, status):
    store = rig.store(errors={"n7": code}, delay_seconds=(0.02, 0.02))
    sidecar = rig.sidecar(*PUSH, "--store", store.address)
    with ThreadPoolExecutor(16) as writers:
        answers = list(writers.map(lambda delta: post(sidecar, json.dumps(delta)), nodes(32)))
    assert [answer[0] for answer in answers] == [200] * 7 + [status] + [200] * 24
    assert store.error_text in answers[7][1]["error"]
    assert store.graph() == model(n for n in nodes(32) if n["id"] != "n7")
    sidecar.in_state("CAUGHT_UP")


def test_a_full_queue_pushes_back_and_probes_still_answer(rig):
    store = rig.store(blocked=True)
    sidecar = rig.sidecar(*PUSH, "--store", store.address, "--max-buffer", "1MiB")
    deltas = [node(f"n{i}", text="x" * 300_000) for i in range(12)]
    with ThreadPoolExecutor(12) as writers:
        answers = [writers.submit(post, sidecar, json.dumps(delta)) for delta in deltas]
        sidecar.wait_until(lambda: any(answer.done() for answer in answers))
        assert ingest(sidecar, pushed(node("more"))).code() == Code.RESOURCE_EXHAUSTED
        assert sidecar.http("/livez")[0] == 200
        store.blocked = False
        codes = [answer.result()[0] for answer in answers]
    assert set(codes) == {200, 429}
    assert store.graph() == model(d for d, c in zip(deltas, codes, strict=True) if c == 200)


def test_an_outage_is_503_and_is_ridden_out(rig):
    store = rig.store(healthy=False, detail="the database is down")
    sidecar = rig.sidecar(*PUSH, "--store", store.address, "--store-timeout", "500ms")
    sidecar.in_state("WAITING_FOR_STORE")
    status, answer = post(sidecar, json.dumps(node("a")))
    assert status == 503 and "the database is down" in answer["error"]
    store.healthy = True
    sidecar.wait_until(lambda: post(sidecar, json.dumps(node("a")))[0] == 200)
    assert store.graph() == model([node("a")])


def test_it_is_off_unless_enabled(rig):
    sidecar = rig.sidecar("--file", rig.file([]), "--http", ":0")
    status, answer = post(sidecar, json.dumps(node("a")))
    assert status == 404 and "--push" in answer["error"]
    assert ingest(sidecar, pushed(node("a"))).code() == Code.FAILED_PRECONDITION
    assert "--idle-timeout" in refusal("run", "--push", "--once")


def test_bodies_of_unknown_length_count_against_the_limit_and_do_not_delay_a_stop(rig):
    sidecar = rig.sidecar(*PUSH)
    host, port = sidecar.http_address().split(":")
    head = b"POST /v1/records HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n"
    uploads = [socket.create_connection((host, int(port))) for _ in range(5)]

    def send(data):
        for upload in uploads:
            with contextlib.suppress(OSError):
                upload.sendall(data)

    def answered():
        send(b"1\r\n \r\n")
        return select.select(uploads, [], [], 0)[0]

    send(head + b"f00000\r\n" + b" " * 0xF00000 + b"\r\n")
    assert sidecar.wait_until(answered)[0].recv(100).startswith(b"HTTP/1.1 429")
    os.kill(sidecar.pid, signal.SIGTERM)
    wait_until(lambda: answered() and not sidecar.running(), sidecar.describe)
    assert sidecar.exit_status() == 0


def test_connections_that_stay_open_keep_no_other_waiting(rig):
    sidecar = rig.sidecar(*PUSH)
    host, port = sidecar.http_address().split(":")
    connections = [socket.create_connection((host, int(port))) for _ in range(200)]
    for round in range(2):
        for connection in connections:
            connection.sendall(b"HEAD /livez HTTP/1.1\r\nHost: x\r\n\r\n")
        # One that had to wait would have been served only once another was closed.
        assert all(each.recv(1000).startswith(b"HTTP/1.1 200") for each in connections), round
