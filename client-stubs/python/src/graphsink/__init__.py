"""Write a store for the graphsink sidecar: one method, `apply(batch)`, and one call, `serve`.

A `Consumer` turns records into graph elements, and a `Client` talks to a sidecar.
`graphsink.deltas` builds records for publishers, and `graphsink.testing` needs no sidecar.
"""

from graphsink import deltas
from graphsink._batch import Batch, Checkpoint, EdgeGroup, NodeGroup, Range
from graphsink._client import AsyncClient, Client
from graphsink._consumer import Consumer, Message, Record, Result, done, ignore, produce
from graphsink._errors import (
    Behind,
    Busy,
    CannotListen,
    Conflict,
    Error,
    InvalidDelta,
    NotFound,
    Refused,
    Rejected,
    SidecarError,
    TimedOut,
    TooLarge,
    Unauthenticated,
    Unavailable,
    WrongState,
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
    "Busy",
    "CannotListen",
    "Checkpoint",
    "Client",
    "Conflict",
    "Consumer",
    "Direction",
    "Edge",
    "EdgeGroup",
    "EdgeKey",
    "EdgeTombstone",
    "Error",
    "Graph",
    "InvalidDelta",
    "Message",
    "Neighborhood",
    "Node",
    "NodeGroup",
    "NodeTombstone",
    "NotFound",
    "Options",
    "Properties",
    "Range",
    "Reader",
    "Record",
    "Refused",
    "Rejected",
    "Result",
    "Row",
    "Server",
    "SidecarError",
    "SinkStatus",
    "Status",
    "Store",
    "TimedOut",
    "TooLarge",
    "Unauthenticated",
    "Unavailable",
    "Value",
    "WrongState",
    "deltas",
    "done",
    "ignore",
    "produce",
    "serve",
    "serve_async",
    "walk",
]
