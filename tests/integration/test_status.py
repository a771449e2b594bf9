"""The Sink service, and the commands that show it."""

import json
import re
import subprocess
import time

import pytest
from google.protobuf import json_format

from integration.support.deltas import key, node, nodes
from integration.support.programs import GRAPHSINK, refusal
from integration.support.protos import connect, sink_grpc, sink_pb


@pytest.fixture
def topic(new_topic):
    """Partition 0 has 3 applied, 1 stale and 2 passed over. Partition 1 is held at 2 of 4."""
    topic = new_topic(2)
    topic.publish([*nodes(3), node("n0", 0)], 0)
    topic.send([("node:x", None), ("node:y", "")], 0)
    topic.publish(nodes(2, "b"), 1)
    topic.send([("node:bad", "[]"), ("node:z", None)], 1)
    return topic


@pytest.fixture
def sidecar(rig, topic):
    sidecar = rig.sidecar(*topic.flags, "--name", "shop", "--group", topic.name)
    sidecar.at(6, 2, state="HELD")
    return sidecar


def counts(of):
    return of.counts.applied, of.counts.stale, of.counts.passed_over


def test_every_field(topic, sidecar):
    status = sidecar.wait_for(lambda status: status.store.report.node_count == 5)
    assert (status.name, status.version, status.group) == ("shop", 1, topic.name)
    assert (status.lag, counts(status)) == (2, (5, 1, 2))
    assert [(source.name, bool(source.id)) for source in status.sources] == [(topic.name, True)]
    assert [
        (p.topic, p.partition, p.state, p.position, p.end, p.lag, counts(p))
        for p in status.partitions
    ] == [
        (topic.name, 0, sink_pb.PARTITION_STATE_CAUGHT_UP, 6, 6, 0, (3, 1, 2)),
        (topic.name, 1, sink_pb.PARTITION_STATE_HELD, 2, 4, 2, (2, 0, 0)),
    ]
    caught_up, held = status.partitions
    assert status.lag_seconds == held.lag_seconds > caught_up.lag_seconds == 0
    assert 0 < status.started.ToNanoseconds() <= held.failure.since.ToNanoseconds()
    assert (status.store.address, status.store.retries) == ("memory", 0)
    assert status.store.calls > 0


def test_a_held_partition_s_end_keeps_moving(topic, sidecar):
    topic.publish(nodes(10, "behind"), 1)
    assert sidecar.wait_for(lambda status: status.partitions[1].end == 14).lag == 12


def test_lag_in_seconds_is_the_age_of_the_oldest_waiting_record(rig, new_topic):
    topic, store = new_topic(), rig.store(blocked=True)
    producer, an_hour_ago = topic.producer(), int((time.time() - 3600) * 1000)
    producer.produce(topic.name, json.dumps(node("a")), key(node("a")), timestamp=an_hour_ago)
    producer.flush(60)
    sidecar = rig.sidecar(*topic.flags, "--store", store.address)
    sidecar.wait_until(lambda: store.calls)
    assert sidecar.status().lag_seconds // 3600 == 1


def test_the_rate_and_the_store_s_own_report(rig):
    store = rig.store(batch_rows=5, delay_seconds=(0.05, 0.05), detail="all is well")
    sidecar = rig.sidecar("--file", rig.file(nodes(5000)), "--store", store.address)
    report = sidecar.wait_for(lambda status: status.rate > 0).store.report
    assert (report.name, report.detail) == ("test-store", "all is well")
    watch = rig.process(GRAPHSINK, "status", "--address", sidecar.address, "--watch")
    watch.wait_until(lambda: re.search(r"about \S+ left.*\[#*\.+\] +\d+%", watch.output(), re.S))


def test_the_table(topic, sidecar):
    table = sidecar.ask("status").stdout
    rows = [line.split() for line in table.splitlines() if line.startswith(topic.name)]
    assert rows[0] == [topic.name, "0", "caught", "up", "6", "6", "0", "-", "3", "1", "2"]
    assert rows[1][:6] == [topic.name, "1", "held", "2", "4", "2"]
    for part in ("shop", "partition 1 offset 2", "node:bad", "not a JSON object"):
        assert part in table
    assert "\x1b" not in table


def test_json_is_the_rpc_s_answer(sidecar):
    status = json_format.Parse(sidecar.ask("status", "--json").stdout, sink_pb.SinkStatusResponse())
    assert status.partitions[1].failure.key == "node:bad"
    assert counts(status) == (5, 1, 2)


def test_watch_status_follows_progress_and_ends_with_the_sidecar(topic, sidecar):
    with connect(sidecar.address) as channel:
        request = sink_pb.WatchStatusRequest(interval={"nanos": 100_000_000})
        stream = sink_grpc.SinkStub(channel).WatchStatus(request, timeout=60)
        assert next(stream).status.counts.applied == 5
        topic.publish(nodes(10, "more"), 0)
        assert any(answer.status.counts.applied == 15 for answer in stream)
        assert sidecar.stop() == 0


def test_watch_with_json_prints_a_status_a_line(rig, sidecar):
    flags = ["--address", sidecar.address, "--watch", "--json", "--interval", "100ms"]
    watch = rig.process(GRAPHSINK, "status", *flags)
    watch.wait_until(lambda: watch.output().count("\n") >= 3)
    sidecar.stop()
    watch.exit_status()
    assert {json.loads(line)["name"] for line in watch.output().splitlines()} == {"shop"}


def test_grpcurl_finds_the_services_by_reflection(rig):
    process = rig.process(GRAPHSINK, "run", "--file", rig.file(nodes(3)), "--listen", "127.0.0.1:0")
    address = process.wait_until(lambda: re.search(r"127\.0\.0\.1:\d+", process.log()))[0]

    def grpcurl(what):
        command = ["grpcurl", "-plaintext", address, what]
        return subprocess.check_output(command, text=True, timeout=60)

    services = {"graphsink.v1.Sink", "graphsink.v1.GraphReader", "grpc.health.v1.Health"}
    assert services <= set(grpcurl("list").split())
    assert json.loads(grpcurl("grpc.health.v1.Health/Check")) == {"status": "SERVING"}
    assert json.loads(grpcurl("graphsink.v1.Sink/Status"))["name"] == "graphsink"


def test_status_says_when_no_sidecar_is_there(rig):
    address = rig.address()
    assert address in refusal("status", "--address", address, code=1)
    rig.serve_store(address)
    assert "may be a store" in refusal("status", "--address", address, code=1)
