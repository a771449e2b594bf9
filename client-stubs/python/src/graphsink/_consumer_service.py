"""Serves Consumer: hands a batch's records to the handlers, one by one, until one fails."""

from typing import Any

import grpc

from graphsink import _failures, _unawaited, _wire
from graphsink._bridge import Bridge
from graphsink._consumer import Consumer, Record, Result, checked
from graphsink._errors import Rejected
from graphsink._health_service import health_handler
from graphsink._turns import Turns
from graphsink.v1 import consumer_pb2

_SERVICE = "graphsink.v1.Consumer"
_OUTCOMES = {
    "produce": consumer_pb2.OUTCOME_PRODUCE,
    "done": consumer_pb2.OUTCOME_DONE,
    "ignore": consumer_pb2.OUTCOME_IGNORE,
}


class ConsumerService:
    def __init__(self, consumer: Consumer, bridge: Bridge) -> None:
        self._consumer = consumer
        self._bridge = bridge

    def handlers(self, turns: Turns) -> list[grpc.GenericRpcHandler]:
        methods: dict[str, grpc.RpcMethodHandler[Any, Any]] = {
            "Consume": grpc.unary_unary_rpc_method_handler(
                turns.taken_by(self._consume),
                consumer_pb2.ConsumeRequest.FromString,
                consumer_pb2.ConsumeResponse.SerializeToString,
            ),
            "Status": grpc.unary_unary_rpc_method_handler(lambda _request, _context: b""),
        }
        return [
            grpc.method_handlers_generic_handler(_SERVICE, methods),
            health_handler(_SERVICE, lambda: True),
        ]

    def _consume(
        self, request: consumer_pb2.ConsumeRequest, context: grpc.ServicerContext
    ) -> consumer_pb2.ConsumeResponse:
        response = consumer_pb2.ConsumeResponse()
        topic, partition = request.topic, request.partition
        with _unawaited.watch() as check_awaited:
            for message in request.records:
                # The sidecar has given up, and its retry is waiting for this turn.
                if not context.is_active():
                    break
                record = _read(topic, partition, message)
                try:
                    result = checked(self._bridge.result(self._consumer(record)))
                    check_awaited()
                    response.results.append(_write(result))
                except BaseException as error:
                    response.results.append(_failure(record, error))
                    break
        return response


def _read(topic: str, partition: int, message: consumer_pb2.ConsumedRecord) -> Record:
    return Record(
        topic=topic,
        partition=partition,
        offset=message.offset,
        timestamp_ms=message.timestamp_ms,
        key=message.key if message.HasField("key") else None,
        value=message.value,
        subject=message.subject,
        headers=[(header.name, header.value) for header in message.headers],
    )


def _write(result: Result) -> consumer_pb2.ConsumeResult:
    return consumer_pb2.ConsumeResult(
        outcome=_OUTCOMES[result.outcome],
        deltas=[delta.value for delta in result.deltas],
        messages=[
            consumer_pb2.ProducedMessage(
                key=message.key, value=message.value, headers=_wire.write_headers(message.headers)
            )
            for message in result.messages
        ],
    )


def _failure(record: Record, error: BaseException) -> consumer_pb2.ConsumeResult:
    if isinstance(error, Rejected):
        reason = _failures.sendable(str(error) or "Rejected")
        return consumer_pb2.ConsumeResult(outcome=consumer_pb2.OUTCOME_REJECTED, reason=reason)
    _failures.log.error(
        "the handler failed on %r partition %d offset %d",
        record.topic,
        record.partition,
        record.offset,
        exc_info=error,
    )
    reason = _failures.describe(error)
    return consumer_pb2.ConsumeResult(outcome=consumer_pb2.OUTCOME_FAILED, reason=reason)
