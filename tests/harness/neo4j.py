"""A real Neo4j Community on loopback. `python -m harness.neo4j` runs it in the foreground."""

import socket
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from neo4j import Driver, GraphDatabase
from neo4j.exceptions import DriverError, TransientError

from harness import maven
from harness.database import PASSWORD, DatabaseServer
from harness.paths import BUILD
from harness.ports import HOST
from harness.server import JAVA, Command, run_in_foreground

USER = "neo4j"

_JVM_OPTIONS = [
    "-Xmx2g",
    "-XX:+UseParallelGC",
    *(f"--add-opens=java.base/{p}=ALL-UNNAMED" for p in ("java.nio", "java.io", "sun.nio.ch")),
]
_SETTINGS = {
    "server.default_listen_address": HOST,
    "server.bolt.enabled": "true",
    "server.http.enabled": "false",
    "server.memory.pagecache.size": "512m",
    "dbms.security.auth_enabled": "true",
    "dbms.usage_report.enabled": "false",
    "server.bolt.telemetry.enabled": "false",
    "db.tx_log.preallocate": "false",  # Or each copy of the data would take 512 MB.
    "dbms.security.auth_lock_time": "0s",  # One test's wrong password must not lock out the next.
    "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",  # Or a stop takes 10 s.
}


class Neo4j(DatabaseServer):
    """`settings` are added to its neo4j.conf."""

    name = "Neo4j"
    store = BUILD / "bin" / "graphsink-neo4j"

    def __init__(self, port: int = 0, settings: Mapping[str, str] | None = None) -> None:
        super().__init__(port)
        self.uri = f"bolt://{self.port.address}"
        address = {f"server.bolt.{a}_address": self.port.address for a in ("listen", "advertised")}
        lines = (f"{k}={v}\n" for k, v in {**_SETTINGS, **address, **(settings or {})}.items())
        (self._folder / "neo4j.conf").write_text("".join(lines))

    def variables(self, password: str = PASSWORD) -> dict[str, str]:
        return {"NEO4J_URI": self.uri, "NEO4J_USERNAME": USER, "NEO4J_PASSWORD": password}

    def driver(self) -> Driver:
        return GraphDatabase.driver(
            self.uri,
            auth=(USER, PASSWORD),
            telemetry_disabled=True,
            notifications_min_severity="OFF",
        )

    def query(self, cypher: str, /, **parameters: Any) -> list[tuple[Any, ...]]:
        """Runs and commits Cypher."""
        with self.driver() as driver, driver.session() as session:
            return [tuple(record) for record in session.run(cypher, parameters)]

    def reset(self) -> None:
        for kind, plural in (("CONSTRAINT", "CONSTRAINTS"), ("INDEX", "INDEXES")):
            for (name,) in self.query(
                f"SHOW {plural} YIELD name, type WHERE type <> 'LOOKUP' RETURN name"
            ):
                self.query(f"DROP {kind} $name", name=name)
        self.query("MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS OF 20000 ROWS")
        self.query("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 20000 ROWS")

    def _prepare(self) -> Command:
        class_path = maven.class_path("neo4j", Path(__file__).with_name("neo4j_server"))
        home = self._folder
        variables = ["env", f"NEO4J_HOME={home}", f"NEO4J_CONF={home}"]
        java = [*variables, *JAVA, *_JVM_OPTIONS, "-cp", class_path]
        if not self._data.exists():
            self._run([*java, "org.neo4j.cli.AdminTool", "dbms", "set-initial-password", PASSWORD])
        server = "org.neo4j.server.CommunityEntryPoint"
        return [*java, server, f"--home-dir={home}", f"--config-dir={home}", "--console-mode"]

    def _is_ready(self) -> bool:
        with socket.socket() as client:
            if client.connect_ex((HOST, self.port.number)) != 0:
                return False
        try:
            return bool(self.query("RETURN 1"))
        except DriverError, TransientError:
            return False


if __name__ == "__main__":
    run_in_foreground("neo4j", Neo4j, 7687)
