"""Keeps a database in the same condition for every side, and reads back what a side wrote."""

import os
from pathlib import Path

from benchmarks import programs
from harness.database import DatabaseServer
from harness.postgres import Postgres


def in_environment(database: DatabaseServer, *command: str) -> list[str]:
    return ["env", *(f"{name}={value}" for name, value in database.variables().items()), *command]


def empty(database: DatabaseServer, folder: Path) -> None:
    database.reset()
    if isinstance(database, Postgres):
        export(database, folder / "empty.jsonl")  # The store makes the tables that both sides use.
        database.query("CHECKPOINT", url=database.admin_url())
    os.sync()


def export(database: DatabaseServer, file: Path) -> None:
    """Reads the graph through the ready store, whoever wrote it."""
    flags = ["--once", "--file", "-", "--listen", f"unix:{file}.sock", "--export", str(file)]
    store = in_environment(database, programs.built(database.store))
    programs.run(programs.GRAPHSINK, "run", *flags, "--", *store)
