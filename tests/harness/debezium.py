"""Real Debezium on Kafka Connect, which copies a PostgreSQL's changes to a Kafka's topics."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from harness import maven
from harness.kafka import Kafka
from harness.postgres import Postgres
from harness.server import JAVA, Command, Server

_JSON = "org.apache.kafka.connect.json.JsonConverter"
_STREAMING = "Processing messages"


class Debezium(Server):
    """It is started once each connector has taken its snapshot and follows the log.

    `connectors` gives each one's topic prefix, and its settings where they are not the defaults.
    """

    name = "Debezium"

    def __init__(
        self, kafka: Kafka, postgres: Postgres, connectors: Mapping[str, Mapping[str, str]]
    ) -> None:
        super().__init__()
        self._brokers = kafka.brokers
        self._database = urlsplit(postgres.url())
        self._connectors = connectors

    def usage(self) -> str:
        return "A table's topic is PREFIX.SCHEMA.TABLE."

    def _prepare(self) -> Command:
        here = Path(__file__).parent
        plugin = maven.class_path("debezium", here / "debezium_plugin")
        worker = {
            "bootstrap.servers": self._brokers,
            "listeners": f"http://{self.port.address}",
            "key.converter": _JSON,
            "value.converter": _JSON,
            "offset.storage.file.filename": str(self._folder / "offsets"),
            # The folder that holds the folder of jars.
            "plugin.path": str(Path(plugin.split(":")[-1]).parents[1]),
            "plugin.discovery": "service_load",
            "producer.enable.metrics.push": "false",
            "admin.enable.metrics.push": "false",
        }
        files = [self._write("worker", worker)]
        files += [self._write(prefix, self._connector(prefix)) for prefix in self._connectors]
        return [
            *JAVA,
            *("-Xmx512m", "-XX:+UseSerialGC"),
            *("-cp", maven.class_path("connect", here / "connect")),
            "org.apache.kafka.connect.cli.ConnectStandalone",
            *files,
        ]

    def _is_ready(self) -> bool:
        return self.log.read_text(errors="replace").count(_STREAMING) >= len(self._connectors)

    def _connector(self, prefix: str) -> dict[str, str]:
        return {
            "name": prefix,
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "plugin.name": "pgoutput",
            "topic.prefix": prefix,
            "slot.name": prefix,
            "publication.name": prefix,
            # A publication of all tables needs a superuser.
            "publication.autocreate.mode": "filtered",
            "database.hostname": str(self._database.hostname),
            "database.port": str(self._database.port),
            "database.user": str(self._database.username),
            "database.password": str(self._database.password),
            "database.dbname": self._database.path.lstrip("/"),
            "topic.creation.default.partitions": "2",
            "topic.creation.default.replication.factor": "1",
            "topic.creation.default.retention.ms": "-1",
            **self._connectors[prefix],
        }

    def _write(self, name: str, settings: Mapping[str, str]) -> Path:
        path = self._folder / f"{name}.properties"
        path.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        return path
