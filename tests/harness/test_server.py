"""What every launcher promises."""

import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psycopg
import pytest

from harness.paths import ROOT
from harness.ports import HOST, Port, PortTakenError
from harness.postgres import Postgres


def test_postgres_runs_in_a_private_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    tmp_path.chmod(0o700)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with Postgres() as postgres:
        assert postgres.query("SHOW wal_level") == [("logical",)]


def test_a_frozen_server_answers_nothing_until_it_is_thawed() -> None:
    with Postgres() as postgres:
        postgres.freeze()
        with pytest.raises(psycopg.errors.ConnectionTimeout):
            psycopg.connect(postgres.url(), connect_timeout=2)
        postgres.thaw()
        assert postgres.query("SELECT 1") == [(1,)]


def test_a_restored_server_has_only_what_was_copied() -> None:
    with Postgres() as postgres:
        postgres.query("CREATE TABLE t AS SELECT 1")
        postgres.back_up()
        postgres.query("INSERT INTO t VALUES (2)")
        postgres.restore()
        assert postgres.query("TABLE t") == [(1,)]


def test_a_taken_port_is_refused() -> None:
    with socket.create_server((HOST, 0)) as server, pytest.raises(PortTakenError):
        Port(server.getsockname()[1])


@pytest.mark.parametrize("server", ["kafka", "postgres"])  # Neo4j is killed as Kafka is.
def test_a_server_dies_with_its_parent(
    server: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # A killed parent cannot delete the data.
    command = [sys.executable, "-m", f"harness.{server}", "--port", "0"]
    with subprocess.Popen(command, cwd=ROOT / "tests", stdout=subprocess.PIPE, text=True) as parent:
        try:
            assert parent.stdout is not None
            port = int(parent.stdout.readline().rpartition(":")[2])
            assert _is_listening(port)
        finally:
            parent.kill()
    deadline = time.monotonic() + 10
    while _is_listening(port):
        assert time.monotonic() < deadline, "the server outlived its parent"
        time.sleep(0.05)


def _is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex((HOST, port)) == 0
