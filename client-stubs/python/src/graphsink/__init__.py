"""Write a store for the graphsink sidecar: one method, `apply(batch)`, and one call, `serve`.

`graphsink.deltas` builds records for publishers, and `graphsink.testing` hands them to a store.
"""

from graphsink import deltas
from graphsink._batch import Batch, Checkpoint, EdgeGroup, NodeGroup, Range
from graphsink._client import AsyncClient, Client
from graphsink._errors import (
    Behind,
    CannotListen,
    Conflict,
    Error,
    InvalidDelta,
    NotFound,
    Rejected,
    SidecarError,
)
from graphsink._graph import Graph
from graphsink._reader import Direction, Neighborhood, Reader, walk
from graphsink._rows import (
    AnyEdge,
    AnyNode,
    Edge,
    EdgeKey,
    EdgeTombstone,
    Node,
    NodeTombstone,
    Properties,
    Row,
    Value,
)
from graphsink._server import Server, serve, serve_async
from graphsink._store import Options, Status, Store
from graphsink.status import SinkStatus

__all__ = [
    "AnyEdge",
    "AnyNode",
    "AsyncClient",
    "Batch",
    "Behind",
    "CannotListen",
    "Checkpoint",
    "Client",
    "Conflict",
    "Direction",
    "Edge",
    "EdgeGroup",
    "EdgeKey",
    "EdgeTombstone",
    "Error",
    "Graph",
    "InvalidDelta",
    "Neighborhood",
    "Node",
    "NodeGroup",
    "NodeTombstone",
    "NotFound",
    "Options",
    "Properties",
    "Range",
    "Reader",
    "Rejected",
    "Row",
    "Server",
    "SidecarError",
    "SinkStatus",
    "Status",
    "Store",
    "Value",
    "deltas",
    "serve",
    "serve_async",
    "walk",
]
