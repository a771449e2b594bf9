"""A real PostgreSQL on loopback. `python -m harness.postgres` runs it in the foreground."""

import os
import pwd
import secrets
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psycopg

from harness.database import PASSWORD, DatabaseServer
from harness.paths import BUILD
from harness.ports import HOST
from harness.server import Command, run_in_foreground

USER = "graphsink"
DATABASE = "graphsink"

_BIN = Path(sys.prefix, "bin")
_SETTINGS = {"listen_addresses": HOST, "unix_socket_directories": "", "wal_level": "logical"}


class Postgres(DatabaseServer):
    """USER owns DATABASE and is no superuser. `settings` are added to the server's."""

    name = "PostgreSQL"
    store = BUILD / "bin" / "graphsink-postgres"
    _STOP = signal.SIGINT  # SIGTERM would wait for every client to leave.
    _KILL = signal.SIGQUIT  # A crash that takes the backends and the shared memory along.

    def __init__(self, port: int = 0, settings: Mapping[str, str] | None = None) -> None:
        super().__init__(port)
        self._settings = {**_SETTINGS, "port": str(self.port.number), **(settings or {})}
        self._admin_password = secrets.token_hex()

    def url(self, user: str = USER, password: str = PASSWORD, database: str = DATABASE) -> str:
        return f"postgresql://{user}:{quote(password, safe='')}@{self.port.address}/{database}"

    def admin_url(self, database: str = DATABASE) -> str:
        return self.url("postgres", self._admin_password, database)

    def variables(self, password: str = PASSWORD) -> dict[str, str]:
        return {"POSTGRES_URL": self.url(password=password)}

    def query(self, sql: str, *parameters: object, url: str = "") -> list[tuple[Any, ...]]:
        """Runs and commits SQL, by default as USER."""
        with psycopg.connect(url or self.url(), autocommit=True) as connection:
            cursor = connection.execute(sql.encode(), parameters or None)
            return cursor.fetchall() if cursor.description else []

    def start(self) -> None:
        is_new = not self._data.exists()
        super().start()
        if is_new:
            self._administer(f"CREATE ROLE {USER} LOGIN REPLICATION PASSWORD '{PASSWORD}'")
            self.reset()

    def reset(self) -> None:
        self._administer(f"DROP DATABASE IF EXISTS {DATABASE} WITH (FORCE)")
        self._administer(f"CREATE DATABASE {DATABASE} OWNER {USER}")

    def _administer(self, sql: str) -> None:
        self.query(sql, url=self.admin_url("postgres"))

    def _prepare(self) -> Command:
        password_file = self._folder / "password"
        password_file.write_text(self._admin_password)
        as_user = self._leave_root(password_file) if os.geteuid() == 0 else []
        if not self._data.exists():
            login = ["--username=postgres", "--auth=scram-sha-256", f"--pwfile={password_file}"]
            # Like most servers, it does not sort text by its bytes.
            text = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"]
            self._run([*as_user, _BIN / "initdb", "--no-sync", *login, *text, self._data])
        settings = [f"--{name}={value}" for name, value in self._settings.items()]
        return [*as_user, _BIN / "postgres", "-D", self._data, *settings]

    def _leave_root(self, password_file: Path) -> list[str]:
        """PostgreSQL refuses to run as root. Returns what runs a command as `nobody`."""
        nobody = pwd.getpwnam("nobody")
        for path in (self._folder, password_file):
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
        user = ["setpriv", f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]
        can_reach: Command = ["test", "-x", _BIN / "postgres", "-a", "-w", self._folder]
        if subprocess.run([*user, *can_reach]).returncode == 0:
            return user
        # Under a private folder, such as root's home, it has to keep root's access to files.
        keep = ["--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
        return [*user, *keep, "--securebits=+no_setuid_fixup"]

    def _is_ready(self) -> bool:
        ping = psycopg.pq.PGconn.ping(self.admin_url("postgres").encode())
        return ping == psycopg.pq.Ping.OK


if __name__ == "__main__":
    run_in_foreground("postgres", Postgres, 5432)
