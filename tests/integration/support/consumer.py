"""A consumer with failure switches, written on the proto alone. It can run as a command."""

import json
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc

from integration.support.deltas import node
from integration.support.protos import OPTIONS, consumer_grpc, consumer_pb

Result = consumer_pb.ConsumeResult


def produce(*deltas: object, messages: list[dict[str, Any]] | None = None) -> Any:
    values = [json.dumps(delta).encode() for delta in deltas]
    return Result(outcome="OUTCOME_PRODUCE", deltas=values, messages=messages)


def node_of(record: Any) -> Any:
    """A node that has the record's subject as its id."""
    return produce(node(record.subject, record.offset, value=record.value.decode()))


class Consumer:
    """A test may change `handle` while it serves."""

    def __init__(self, address: str, handle: Callable[[Any], Any] = node_of) -> None:
        self.address = address
        self.handle = handle
        self.requests: list[Any] = []
        self._server: Any = None

    def start(self, credentials: Any = None) -> Consumer:
        self._server = grpc.server(ThreadPoolExecutor(16), options=OPTIONS)
        consumer_grpc.add_ConsumerServicer_to_server(self, self._server)
        if credentials is None:
            self._server.add_insecure_port(self.address)
        else:
            self._server.add_secure_port(self.address, credentials)
        self._server.start()
        return self

    def stop(self) -> None:
        self._server.stop(None).wait()

    def Consume(self, request: Any, context: Any) -> Any:
        self.requests.append(request)
        results = []
        for record in request.records:
            results.append(self.handle(record))
            if results[-1].reason:
                break
        return consumer_pb.ConsumeResponse(results=results)

    def Status(self, request: Any, context: Any) -> Any:
        return consumer_pb.ConsumerStatusResponse()


def _die_on_argument(record: Any) -> Any:
    if record.subject in sys.argv[1:]:
        os._exit(1)
    return node_of(record)


if __name__ == "__main__":
    serving = Consumer(os.environ["GRAPHSINK_CONSUMER"], _die_on_argument).start()
    threading.Event().wait()
