"""What the tests that use the broker rely on."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from confluent_kafka import Producer

from harness.kafka import MAX_MESSAGE_BYTES, Kafka
from harness.paths import ROOT
from harness.ports import HOST, Port, PortTakenError
from harness.server import ServerError


def test_a_20_mib_record_survives_a_crash_and_a_restart() -> None:
    with Kafka() as kafka:
        kafka.topics.create("big", partitions=2)
        producer = Producer(
            {"bootstrap.servers": kafka.brokers, "message.max.bytes": MAX_MESSAGE_BYTES}
        )
        producer.produce("big", bytes(20 * 1024 * 1024), partition=1)
        assert producer.flush(30) == 0
        del producer

        kafka.kill()
        kafka.start()
        assert kafka.topics.end_offsets("big") == [0, 1]
        kafka.restart()
        assert kafka.topics.end_offsets("big") == [0, 1]

        kafka.topics.delete("big")
        kafka.topics.create("big")
        assert kafka.topics.end_offsets("big") == [0]


def test_a_failed_start_shows_the_log() -> None:
    broken = Kafka(settings={"num.partitions": "many"})
    with pytest.raises(ServerError, match=r"num\.partitions"), broken:
        pass


def test_a_taken_port_is_refused() -> None:
    with socket.create_server((HOST, 0)) as server, pytest.raises(PortTakenError):
        Port(server.getsockname()[1])


def test_the_broker_dies_with_its_parent(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # A killed parent cannot delete the data.
    command = [sys.executable, "-m", "harness.kafka", "--port", "0"]
    with subprocess.Popen(command, cwd=ROOT / "tests", stdout=subprocess.PIPE, text=True) as parent:
        try:
            assert parent.stdout is not None
            port = int(parent.stdout.readline().rpartition(":")[2])
            assert _is_listening(port)
        finally:
            parent.kill()
    deadline = time.monotonic() + 10
    while _is_listening(port):
        assert time.monotonic() < deadline, "the broker outlived its parent"
        time.sleep(0.05)


def _is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex((HOST, port)) == 0
