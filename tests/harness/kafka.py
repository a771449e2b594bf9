"""A real one-node Apache Kafka on loopback. `python -m harness.kafka` runs it in the foreground."""

import argparse
import base64
import contextlib
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from harness import maven
from harness.logs import tail
from harness.ports import Port, PortTakenError
from harness.topics import Topics

MAX_MESSAGE_BYTES = 32 * 1024 * 1024

_TIMEOUT_SECONDS = 90
_STARTED = "Kafka Server started"
_JVM_OPTIONS = [
    "-Xmx1g",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "--enable-native-access=ALL-UNNAMED",
    "--sun-misc-unsafe-memory-access=allow",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",  # It logs _STARTED.
]
_SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "auto.create.topics.enable": "false",
    "message.max.bytes": str(MAX_MESSAGE_BYTES),
    # One node, so one copy of everything.
    "offsets.topic.replication.factor": "1",
    "offsets.topic.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
    "transaction.state.log.num.partitions": "1",
    "share.coordinator.state.topic.replication.factor": "1",
    "share.coordinator.state.topic.min.isr": "1",
    # So that no test waits long for a start, a stop, a group, compaction or retention.
    "broker.heartbeat.interval.ms": "200",
    "broker.session.timeout.ms": "2000",  # A killed broker waits this out before it is back.
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "1000",
    "log.cleaner.backoff.ms": "200",
    "log.cleaner.dedupe.buffer.size": str(16 * 1024 * 1024),
    "log.initial.task.delay.ms": "0",
    "log.retention.check.interval.ms": "500",
}


class BrokerError(RuntimeError):
    pass


class Kafka:
    """A broker that keeps its ports and data until it is closed, and dies with this process.

    `with Kafka() as kafka:` starts and closes it. `settings` are added to its server.properties.
    """

    def __init__(self, port: int = 0, settings: Mapping[str, str] | None = None) -> None:
        self._port = Port(port)
        self._controller_port = Port()
        self._folder = tempfile.TemporaryDirectory(prefix="graphsink-kafka-")
        self._cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        self._process: subprocess.Popen[bytes] | None = None
        self.brokers = self._port.address
        self.topics = Topics(self.brokers)
        self.log = Path(self._folder.name, "kafka.log")

        controller = self._controller_port.address
        properties = {
            **_SETTINGS,
            "listeners": f"PLAINTEXT://{self.brokers},CONTROLLER://{controller}",
            "advertised.listeners": f"PLAINTEXT://{self.brokers}",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": f"{self._folder.name}/data",
            **(settings or {}),
        }
        self._properties = Path(self._folder.name, "server.properties")
        self._properties.write_text("".join(f"{k}={v}\n" for k, v in properties.items()))

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Returns when every topic can be read and written. Does nothing if it is running."""
        if self._process is not None and self._process.poll() is None:
            return
        class_path = maven.class_path("kafka", Path(__file__).with_name("broker"))
        java = ["java", *_JVM_OPTIONS, "-cp", class_path]
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                [*java, "graphsink.harness.Broker", self._properties, self._cluster_id],
                stdin=subprocess.PIPE,  # The broker exits when this closes.
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,  # Ctrl-C is ours to handle.
            )
        self._wait_until_started(self._process)
        for name in self.topics.names():
            self.topics.wait_for_leaders(name)

    def stop(self) -> None:
        """Shuts the broker down cleanly."""
        self._end(signal.SIGTERM)

    def kill(self) -> None:
        """Ends the broker as a crash would."""
        self._end(signal.SIGKILL)

    def restart(self) -> None:
        self.stop()
        self.start()

    def wait(self) -> None:
        """Blocks for as long as the broker runs."""
        if self._process is not None:
            self._process.wait()

    def close(self) -> None:
        """Ends the broker and deletes its data."""
        self.kill()
        self._port.close()
        self._controller_port.close()
        self._folder.cleanup()

    def _wait_until_started(self, process: subprocess.Popen[bytes]) -> None:
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while _STARTED not in self.log.read_text(errors="replace"):
            if process.poll() is not None:
                raise self._error(f"exited with status {process.returncode} while starting")
            if time.monotonic() > deadline:
                self.kill()
                raise self._error(f"did not start in {_TIMEOUT_SECONDS} s")
            time.sleep(0.02)

    def _end(self, how: signal.Signals) -> None:
        if self._process is None:
            return
        with self._process as process:
            self._process = None
            process.send_signal(how)
            try:
                process.wait(_TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                raise self._error(f"did not stop in {_TIMEOUT_SECONDS} s") from None

    def _error(self, what: str) -> BrokerError:
        return BrokerError(f"Kafka {what}. The end of its log:\n{tail(self.log)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="./dev kafka", description="Runs a throwaway Kafka broker on loopback."
    )
    parser.add_argument("--port", type=int, default=9092, help="0 picks one (default: 9092)")
    port = parser.parse_args().port
    if not 0 <= port <= 65535:
        parser.error("--port must be from 0 to 65535")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with contextlib.suppress(KeyboardInterrupt), Kafka(port) as kafka:
            print(f"Kafka is listening on {kafka.brokers}")
            print(f"Pass --brokers {kafka.brokers}. Ctrl-C stops it and deletes its data.")
            sys.stdout.flush()
            kafka.wait()
            sys.exit(f"Kafka exited. The end of its log:\n{tail(kafka.log)}")
    except PortTakenError as error:
        sys.exit(f"{error}. Choose another port with --port.")
    except (BrokerError, maven.MavenError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
