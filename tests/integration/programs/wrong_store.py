"""A store with one mistake, for the conformance kit to find. Usage: wrong_store.py MISTAKE [FILE]

With FILE it keeps its data there. The mistake "none" makes it a correct store.
"""

import json
import pickle
import sys
import threading
import time
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path

import graphsink
from graphsink import AnyNode, Batch, Edge, EdgeGroup, Node, NodeGroup

MISTAKE = sys.argv[1]
FILE = Path(sys.argv[2]) if len(sys.argv) > 2 else None


def identity(row):
    if MISTAKE == "trims-ids" and isinstance(row, AnyNode):
        return row.id.lstrip()
    if isinstance(row, AnyNode):
        return ("edge", row.id) if MISTAKE == "one-id-space" else row.id
    return ("edge", row.id) if MISTAKE in ("edge-by-id", "one-id-space") else row.key


def through_a_double(text):
    return json.dumps(json.loads(text, parse_int=lambda digits: int(float(digits))))


def is_newer(row, old):
    if MISTAKE == "tie-wins":
        return row.version >= old.version
    if MISTAKE == "version-as-double":
        return float(row.version) > float(old.version)
    return MISTAKE == "last-wins" or row.version > old.version


def as_stored(row, old):
    if not isinstance(row, Node | Edge):
        return row
    if MISTAKE == "integers-as-doubles":
        return replace(row, properties_json=through_a_double(row.properties_json))
    if MISTAKE == "merged-properties" and old:
        return replace(row, properties_json=json.dumps(old.properties | row.properties))
    if MISTAKE == "merged-labels" and isinstance(row, Node) and old:
        return replace(row, labels=tuple(sorted({*old.labels, *row.labels})))
    if MISTAKE == "strips-nul":
        return replace(row, properties_json=row.properties_json.replace("\\u0000", ""))
    return row


def as_batch(row):
    columns = ([row.id], [row.version])
    if isinstance(row, AnyNode):
        return Batch([NodeGroup(row.labels, row.deleted, *columns, [row.properties_json])])
    ends = ([row.from_id], [row.to_id])
    return Batch([], [EdgeGroup(row.type, row.deleted, *columns, *ends, [row.properties_json])])


class Store:
    def __init__(self):
        self.lock = nullcontext() if MISTAKE == "no-lock" else threading.Lock()
        self.rows, self.saved = {}, {}
        if FILE and FILE.exists():
            self.rows, self.saved = pickle.loads(FILE.read_bytes())

    def apply(self, batch):
        if any(len(row.properties_json) > 1_000_000 for row in batch):
            if MISTAKE == "checkpoint-despite-failure":
                self.saved |= {checkpoint.key: checkpoint for checkpoint in batch.checkpoints}
            raise graphsink.Rejected("too large to save again with every batch")
        with self.lock:
            if MISTAKE == "ignores-gaps":
                batch = replace(batch, ranges=[r._replace(from_position=0) for r in batch.ranges])
            checkpoints = batch.check(self.checkpoints())
            if MISTAKE == "checkpoint-goes-back":
                checkpoints = batch.checkpoints
            moved = {checkpoint.key: checkpoint for checkpoint in checkpoints}
            if MISTAKE == "checkpoint-first" and moved and len(batch) >= 10:
                self.saved |= moved
                time.sleep(0.1)
            for row in batch:
                self.write(row, racing=bool(moved) and len(batch) < 10)
            self.saved |= moved
            if FILE and moved:
                draft = FILE.with_suffix(".draft")
                rows = self.rows
                if MISTAKE == "saves-no-edges":
                    rows = {key: row for key, row in rows.items() if isinstance(row, AnyNode)}
                draft.write_bytes(pickle.dumps((rows, self.saved)))
                draft.replace(FILE)

    def write(self, row, racing):
        old = self.rows.get(identity(row))
        if old and not is_newer(row, old):
            return
        if MISTAKE == "no-lock" and racing:
            time.sleep(0.001)
        self.rows[identity(row)] = as_stored(row, old)
        if MISTAKE == "hard-delete" and row.deleted:
            del self.rows[identity(row)]
        if isinstance(row, AnyNode) or MISTAKE == "no-placeholder":
            return
        for placeholder in (Node(row.from_id, -1), Node(row.to_id, -1)):
            if MISTAKE == "placeholder-overwrites" or identity(placeholder) not in self.rows:
                self.rows[identity(placeholder)] = placeholder

    def checkpoints(self):
        return list(self.saved.copy().values())

    def get(self, node_ids, edges, *, include_deleted):
        if not include_deleted or any(not key.type for key in edges):
            return self.graph().get(node_ids, edges, include_deleted=include_deleted)
        wanted = [Node(id, 0) for id in node_ids]
        wanted += [Edge(key.id, 0, key.type, key.from_id, key.to_id) for key in edges]
        found = {identity(row): self.rows.get(identity(row)) for row in wanted}
        return [row for row in found.values() if row]

    def neighbors(self, node_id, **how):
        if MISTAKE == "shows-deleted":
            how["include_deleted"] = True
        return self.graph().neighbors(node_id, **how)

    def scan(self, **what):
        return islice(self.graph().scan(**what), 500 if MISTAKE == "short-scan" else None)

    def graph(self):
        graph = graphsink.Graph()
        for row in self.rows.copy().values():
            if row.version >= 0:
                graph.apply(as_batch(row))
        return graph


graphsink.serve(Store(), max_concurrent_calls=4, batch_rows=100)
