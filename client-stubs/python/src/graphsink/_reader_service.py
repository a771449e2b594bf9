"""Serves GraphReader from a store's `get`, `neighbors` and `scan`."""

from collections.abc import Iterator

import grpc

from graphsink import _failures, _wire
from graphsink._bridge import Bridge
from graphsink._errors import NotFound
from graphsink._reader import DEFAULT_DEPTH, DEFAULT_LIMIT, Neighborhood, Reader
from graphsink._rows import EdgeKey
from graphsink.v1 import reader_pb2

_PAGE_BYTES = 1 << 20
_DIRECTION_NAMES = {number: name for name, number in _wire.DIRECTIONS.items()}


class ReaderService:
    def __init__(self, reader: Reader, bridge: Bridge) -> None:
        self._reader = reader
        self._bridge = bridge

    def handler(self) -> grpc.GenericRpcHandler:
        return grpc.method_handlers_generic_handler(
            "graphsink.v1.GraphReader",
            {
                "Get": grpc.unary_unary_rpc_method_handler(
                    self._get,
                    reader_pb2.GetRequest.FromString,
                    reader_pb2.GetResponse.SerializeToString,
                ),
                "Neighbors": grpc.unary_unary_rpc_method_handler(
                    self._neighbors,
                    reader_pb2.NeighborsRequest.FromString,
                    reader_pb2.NeighborsResponse.SerializeToString,
                ),
                "Scan": grpc.unary_stream_rpc_method_handler(
                    self._scan,
                    reader_pb2.ScanRequest.FromString,
                    reader_pb2.ScanResponse.SerializeToString,
                ),
            },
        )

    def _get(
        self, request: reader_pb2.GetRequest, context: grpc.ServicerContext
    ) -> reader_pb2.GetResponse:
        response = reader_pb2.GetResponse()
        edges = [EdgeKey(key.id, key.type, key.from_id, key.to_id) for key in request.edges]
        try:
            rows = self._reader.get(
                request.node_ids[:], edges, include_deleted=request.include_deleted
            )
            _wire.add_rows(response, self._bridge.items(rows))
        except Exception as error:
            _failures.abort(context, "get", error, {})
        return response

    def _neighbors(
        self, request: reader_pb2.NeighborsRequest, context: grpc.ServicerContext
    ) -> reader_pb2.NeighborsResponse:
        if request.depth < 0 or request.limit < 0:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "depth and limit must not be negative")
        try:
            found: Neighborhood = self._bridge.result(
                self._reader.neighbors(
                    request.node_id,
                    direction=_DIRECTION_NAMES.get(request.direction, "both"),
                    types=request.types[:],
                    depth=request.depth or DEFAULT_DEPTH,
                    limit=request.limit or DEFAULT_LIMIT,
                    include_deleted=request.include_deleted,
                )
            )
            response = reader_pb2.NeighborsResponse(truncated=found.truncated)
            _wire.add_rows(response, [*found.nodes, *found.edges])
        except Exception as error:
            _failures.abort(context, "neighbors", error, {NotFound: grpc.StatusCode.NOT_FOUND})
        return response

    def _scan(
        self, request: reader_pb2.ScanRequest, context: grpc.ServicerContext
    ) -> Iterator[reader_pb2.ScanResponse]:
        page, size = reader_pb2.ScanResponse(), 0
        try:
            rows = self._reader.scan(
                labels=request.labels[:],
                types=request.types[:],
                include_deleted=request.include_deleted,
            )
            for row in self._bridge.items(rows):
                size += _wire.add_row(page, row)
                if size >= _PAGE_BYTES:
                    yield page
                    page, size = reader_pb2.ScanResponse(), 0
        except Exception as error:
            _failures.abort(context, "scan", error, {})
        if size:
            yield page
