"""A durable store in SQLite, which resumes from its own checkpoints. Usage: store.py DATABASE"""

import json
import sqlite3
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from typing import Any

import graphsink
from graphsink import AnyEdge, AnyNode, Checkpoint, EdgeKey, Row

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS nodes (
    id TEXT PRIMARY KEY,
    version INTEGER NOT NULL DEFAULT -1,
    deleted INTEGER NOT NULL DEFAULT 0,
    labels TEXT NOT NULL DEFAULT '[]',
    properties TEXT NOT NULL DEFAULT '{}'
);
CREATE TABLE IF NOT EXISTS edges (
    id TEXT, type TEXT, from_id TEXT, to_id TEXT,
    version INTEGER NOT NULL,
    deleted INTEGER NOT NULL,
    properties TEXT NOT NULL,
    PRIMARY KEY (id, type, from_id, to_id)
);
CREATE INDEX IF NOT EXISTS edges_out ON edges (from_id);
CREATE INDEX IF NOT EXISTS edges_in ON edges (to_id);
CREATE TABLE IF NOT EXISTS checkpoints (
    sink_name TEXT, sink_version INTEGER, source_id TEXT, partition INTEGER,
    position INTEGER NOT NULL, source_name TEXT NOT NULL, mark INTEGER NOT NULL,
    PRIMARY KEY (sink_name, sink_version, source_id, partition)
);
"""

# Each replaces the element whole, and only with a higher version.
UPSERT_NODE = """
INSERT INTO nodes VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
SET version = excluded.version, deleted = excluded.deleted, labels = excluded.labels,
    properties = excluded.properties
WHERE excluded.version > version
"""
UPSERT_EDGE = """
INSERT INTO edges VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
SET version = excluded.version, deleted = excluded.deleted, properties = excluded.properties
WHERE excluded.version > version
"""


class SqliteStore:
    def __init__(self, path: str) -> None:
        self.path = path
        # `apply` runs on one of the server's threads, and never twice at once.
        self.writer = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self.writer.executescript(SCHEMA)

    def apply(self, batch: graphsink.Batch) -> list[int]:
        # The rows and the checkpoints are committed together or not at all.
        with self.writer as db:
            db.execute("BEGIN IMMEDIATE")
            checkpoints = batch.check(read_checkpoints(db))
            stale = [index for index, row in enumerate(batch) if not write(db, row)]
            db.executemany("REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?, ?, ?)", checkpoints)
        return stale

    def checkpoints(self) -> list[Checkpoint]:
        with self.snapshot() as db:
            return read_checkpoints(db)

    # The rest is the reader, which is optional. It serves queries, export and the conformance kit.

    def get(
        self, node_ids: Sequence[str], edges: Sequence[EdgeKey], *, include_deleted: bool
    ) -> Iterator[Row]:
        with self.snapshot() as db:
            for id in node_ids:
                yield from find_nodes(db, include_deleted, "id = ?", id)
            for key in edges:
                if key == EdgeKey(key.id):
                    yield from find_edges(db, include_deleted, "id = ?", key.id)
                else:
                    where = "(id, type, from_id, to_id) = (?, ?, ?, ?)"
                    yield from find_edges(db, include_deleted, where, *key)

    def neighbors(
        self, node_id: str, *, include_deleted: bool, **how: Any
    ) -> graphsink.Neighborhood:
        with self.snapshot() as db:

            def node(id: str) -> AnyNode:
                for found in find_nodes(db, include_deleted, "id = ?", id):
                    return found
                raise graphsink.NotFound(f"there is no node {id!r}")

            def edges_at(id: str, side: str) -> Iterator[AnyEdge]:
                where = "from_id = ?" if side == "out" else "to_id = ?"
                return find_edges(db, include_deleted, where, id)

            return graphsink.walk(node(node_id).id, edges_at, node, **how)

    def scan(
        self, *, labels: Sequence[str], types: Sequence[str], include_deleted: bool
    ) -> Iterator[Row]:
        everything = not labels and not types
        wanted = "(SELECT value FROM json_each(?))"
        has_label = f"? OR EXISTS (SELECT 1 FROM json_each(labels) WHERE value IN {wanted})"
        has_type = f"? OR type IN {wanted}"
        with self.snapshot() as db:
            yield from chain(
                find_nodes(db, include_deleted, has_label, everything, json.dumps(labels)),
                find_edges(db, include_deleted, has_type, everything, json.dumps(types)),
            )

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """A connection of the caller's own, which sees only what is committed and never waits."""
        with closing(sqlite3.connect(self.path, isolation_level=None)) as db:
            db.execute("BEGIN")
            yield db


def read_checkpoints(db: sqlite3.Connection) -> list[Checkpoint]:
    return [Checkpoint(*saved) for saved in db.execute("SELECT * FROM checkpoints")]


def write(db: sqlite3.Connection, row: Row) -> bool:
    """Returns False if the row is stale. A tombstone is written like any other row."""
    if isinstance(row, AnyNode):
        node = (row.id, row.version, row.deleted, json.dumps(row.labels), row.properties_json)
        return db.execute(UPSERT_NODE, node).rowcount > 0
    # The columns' defaults make a placeholder.
    db.execute("INSERT OR IGNORE INTO nodes (id) VALUES (?), (?)", (row.from_id, row.to_id))
    edge = (*row.key, row.version, row.deleted, row.properties_json)
    return db.execute(UPSERT_EDGE, edge).rowcount > 0


def find_nodes(
    db: sqlite3.Connection, include_deleted: bool, where: str, *values: object
) -> Iterator[AnyNode]:
    query = f"SELECT * FROM nodes WHERE ({where}) AND (? OR NOT deleted)"
    for id, version, deleted, labels, properties in db.execute(query, (*values, include_deleted)):
        if deleted:
            yield graphsink.NodeTombstone(id, version)
        else:
            yield graphsink.Node(id, version, tuple(json.loads(labels)), properties)


def find_edges(
    db: sqlite3.Connection, include_deleted: bool, where: str, *values: object
) -> Iterator[AnyEdge]:
    query = f"""
        SELECT id, version, type, from_id, to_id, deleted, properties FROM edges
        WHERE ({where}) AND (? OR NOT deleted AND NOT EXISTS (
            SELECT 1 FROM nodes WHERE nodes.id IN (from_id, to_id) AND nodes.deleted))
    """
    for *edge, deleted, properties in db.execute(query, (*values, include_deleted)):
        id, version, kind, from_id, to_id = edge
        if deleted:
            yield graphsink.EdgeTombstone(id, version, kind, from_id, to_id)
        else:
            yield graphsink.Edge(id, version, kind, from_id, to_id, properties)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    graphsink.serve(SqliteStore(sys.argv[1]), name="sqlite")
