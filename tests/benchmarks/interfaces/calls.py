"""Each call of Sink and each HTTP endpoint, on a sidecar that has caught up with its topic."""

import itertools
import json
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from typing import Any

from confluent_kafka import Producer

from benchmarks.interfaces.clients import Client, connected, handled_by
from benchmarks.interfaces.figure import Reading
from benchmarks.interfaces.inputs import Input, new_topic, quiet_rig
from benchmarks.interfaces.stopwatch import Stopwatch, expect, timed
from integration.support.deltas import key, node
from integration.support.protos import reader_pb, sink_pb
from integration.support.waiting import DEADLINE_SECONDS

_RECORDS_A_PUSH = 1000


def time_calls(watch: Stopwatch, input: Input) -> Iterator[Reading]:
    with new_topic(input.brokers) as live, quiet_rig() as rig:
        sidecar = rig.sidecar(*input.topic_flags, "--topic", live, "--push", "--http", rig.port())
        sidecar.in_state("CAUGHT_UP")
        http = HTTPConnection(sidecar.http_address(), timeout=DEADLINE_SECONDS)
        with connected(sidecar) as client, closing(http):
            yield from _status(watch, input, client)
            yield from _waits(watch, input, client, live)
            yield from _pushes(watch, input, client, http)
            yield from _probes(watch, http)


def _status(watch: Stopwatch, input: Input, client: Client) -> Iterator[Reading]:
    def first_watched() -> Any:
        stream = client.sink.WatchStatus(sink_pb.WatchStatusRequest())
        status = next(stream).status
        stream.cancel()
        return status

    def paused(_: object) -> bool:
        return bool(client.status().state == sink_pb.SINK_STATE_PAUSED)

    def pause_and_resume() -> tuple[float, float]:
        return (
            timed(lambda: client.sink.Pause(sink_pb.PauseRequest()), True, paused),
            timed(lambda: client.sink.Resume(sink_pb.ResumeRequest()), False, paused),
        )

    yield Reading("Status", watch.median(client.status, input.deltas, handled_by))
    yield Reading("WatchStatus, the first", watch.median(first_watched, input.deltas, handled_by))
    yield Reading("Pause", watch.median_of(lambda: pause_and_resume()[0]))
    yield Reading("Resume", watch.median_of(lambda: pause_and_resume()[1]))


def _waits(watch: Stopwatch, input: Input, client: Client, topic: str) -> Iterator[Reading]:
    producer = Producer(
        {"bootstrap.servers": input.brokers, "linger.ms": 0, "enable.metrics.push": False}
    )
    offsets = itertools.count()

    def publish_and_wait(goal: str) -> int:
        offset = next(offsets)
        delta = node("published", offset)
        producer.produce(topic, json.dumps(delta), key(delta), partition=0)
        producer.flush()
        goals = {
            "everything": {},
            "a record": {"record": {"topic": topic, "offset": offset}},
            "a version": {"element": {"node_id": "published", "version": offset}},
        }
        client.sink.Wait(sink_pb.WaitRequest(**goals[goal]))
        return offset

    def is_stored(version: int) -> bool:
        (stored,) = client.reader.Get(reader_pb.GetRequest(node_ids=["published"])).nodes
        return bool(stored.version == version)

    for goal in ("everything", "a record", "a version"):
        elapsed = watch.median(partial(publish_and_wait, goal), True, is_stored)
        yield Reading(f"publish one, and Wait for {goal}", elapsed)


def _pushes(
    watch: Stopwatch, input: Input, client: Client, http: HTTPConnection
) -> Iterator[Reading]:
    versions = itertools.count()

    def fresh() -> bytes:
        return json.dumps(node("pushed", next(versions))).encode()

    def ingest(request: Any) -> int:
        return int(client.sink.Ingest(request).deltas)

    def post(body: bytes) -> int:
        http.request("POST", "/v1/records", body)
        return int(json.load(http.getresponse())["deltas"])

    def ingest_one() -> int:
        return ingest(sink_pb.IngestRequest(records=[{"value": fresh()}]))

    with input.file.open("rb") as file:
        values = list(itertools.islice(file, _RECORDS_A_PUSH))
    many, body = sink_pb.IngestRequest(records=[{"value": v} for v in values]), b"".join(values)
    yield Reading("Ingest, 1 delta", watch.median(ingest_one, 1, int))
    yield Reading("POST /v1/records, 1 delta", watch.median(lambda: post(fresh()), 1, int))
    size = f"{len(values):,} stale deltas"
    yield Reading(f"Ingest, {size}", watch.median(lambda: ingest(many), len(values), int))
    yield Reading(f"POST /v1/records, {size}", watch.median(lambda: post(body), len(values), int))

    stream = client.sink.Tail(sink_pb.TailRequest())
    next(stream)

    def ingest_and_see() -> list[str]:
        expect(ingest_one(), 1)
        return [event.node.id for event in next(stream).events]

    yield Reading("Ingest one, and see it in Tail", watch.median(ingest_and_see, ["pushed"], list))
    stream.cancel()


def _probes(watch: Stopwatch, http: HTTPConnection) -> Iterator[Reading]:
    def probe(path: str, says: bytes) -> Reading:
        def get() -> bytes:
            http.request("GET", path)
            return http.getresponse().read()

        return Reading(f"GET {path}", watch.median(get, True, lambda body: says in body))

    for path in ("/livez", "/readyz", "/ready"):
        yield probe(path, b"ok\n")
    yield probe("/metrics", b"graphsink_")
