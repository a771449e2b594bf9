"""Serves grpc.health.v1.Health.

Each release of grpcio-health-checking needs one major version of protobuf, so depending on it would
narrow the SDK's range. The two messages are encoded as the standard wrappers are.
"""

import threading
from collections.abc import Callable, Iterator

import grpc
from google.protobuf.wrappers_pb2 import Int32Value, StringValue

_SERVING, _NOT_SERVING, _SERVICE_UNKNOWN = 1, 2, 3
_WATCH_SECONDS = 1


def health_handler(name: str, serving: Callable[[], bool]) -> grpc.GenericRpcHandler:
    def health(service: StringValue) -> int:
        if service.value not in ("", name):
            return _SERVICE_UNKNOWN
        return _SERVING if serving() else _NOT_SERVING

    def check(service: StringValue, context: grpc.ServicerContext) -> Int32Value:
        if (now := health(service)) == _SERVICE_UNKNOWN:
            context.abort(grpc.StatusCode.NOT_FOUND, "unknown service")
        return Int32Value(value=now)

    def watch(service: StringValue, context: grpc.ServicerContext) -> Iterator[Int32Value]:
        ended = threading.Event()
        context.add_callback(ended.set)
        last = None
        while context.is_active():
            if (now := health(service)) != last:
                yield Int32Value(value=now)
            last = now
            ended.wait(_WATCH_SECONDS)

    codec = (StringValue.FromString, Int32Value.SerializeToString)
    return grpc.method_handlers_generic_handler(
        "grpc.health.v1.Health",
        {
            "Check": grpc.unary_unary_rpc_method_handler(check, *codec),
            "Watch": grpc.unary_stream_rpc_method_handler(watch, *codec),
        },
    )
