"""The NATS bridge, from a real server into the built-in store."""

import asyncio
import importlib
import json
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from benchmarks import programs
from benchmarks.interfaces.clients import Client, connected
from benchmarks.interfaces.figure import Reading
from benchmarks.interfaces.inputs import LAST, Input, quiet_rig
from benchmarks.interfaces.stopwatch import Stopwatch, timed
from harness.paths import BUILD
from harness.ports import HOST
from harness.server import Command, Server
from harness.tools import python_package
from integration.support.deltas import node
from integration.support.protos import sink_pb

_SUBJECT = "deltas"
_STREAM = "DELTAS"


class _Nats(Server):
    name = "NATS"

    def usage(self) -> str:
        return f"nats://{self.port.address}"

    def _prepare(self) -> Command:
        program = programs.built(BUILD / "nats/nats-server")
        return [program, "-a", HOST, "-p", str(self.port.number), "-js", "-sd", self._data]

    def _is_ready(self) -> bool:
        return "Server is ready" in self.log.read_text()


class _Publisher:
    def __init__(self, runner: asyncio.Runner, url: str) -> None:
        sys.path.append(str(python_package("nats-py==2.16.0")))  # conda-forge lacks it.
        self._runner = runner
        self._connection = runner.run(importlib.import_module("nats").connect(url))

    def add_stream(self) -> None:
        self._runner.run(self._connection.jetstream().add_stream(name=_STREAM, subjects=[_SUBJECT]))

    def publish(self, values: Iterable[bytes]) -> None:
        async def publish() -> None:
            for value in values:
                await self._connection.publish(_SUBJECT, value)
            # The first one's ping can overtake messages that the client still holds.
            await self._connection.flush()
            await self._connection.flush()

        self._runner.run(publish())

    def store(self, values: list[bytes]) -> None:
        """Waits for the stream now and then, since it drops what it has no room to queue."""
        step = 5000
        for first in range(0, len(values), step):
            *most, last = values[first : first + step]
            self.publish(most)
            self._runner.run(self._connection.jetstream().publish(_SUBJECT, last))

    def close(self) -> None:
        self._runner.run(self._connection.close())


@contextmanager
def _bridged(url: str, *flags: str) -> Iterator[Client]:
    """A new sidecar, which is paused so that its first timing begins at Resume."""
    with quiet_rig() as rig:
        sidecar = rig.sidecar("--push")
        with connected(sidecar) as client:
            client.sink.Pause(sink_pb.PauseRequest())
            program = programs.built(BUILD / "bin/graphsink-nats")
            bridge = rig.process(program, "--url", url, "--address", sidecar.address, *flags)
            bridge.wait_until(lambda: bridge.logged("reading "))
            yield client


def _wait_for(client: Client, id: str, version: int) -> None:
    client.sink.Wait(sink_pb.WaitRequest(element={"node_id": id, "version": version}))


def _drain(client: Client, input: Input) -> float:
    def resume() -> None:
        client.sink.Resume(sink_pb.ResumeRequest())
        _wait_for(client, LAST["id"], LAST["version"])

    return timed(resume, input.deltas, lambda _: client.handled())


def _one_message(watch: Stopwatch, client: Client, publisher: _Publisher) -> float:
    def send() -> float:
        before = client.handled()

        def publish_and_wait() -> None:
            publisher.publish([json.dumps(node("sent", before)).encode()])
            _wait_for(client, "sent", before)

        return timed(publish_and_wait, before + 1, lambda _: client.handled())

    return watch.median_of(send)


def time_bridge(watch: Stopwatch, input: Input) -> Iterator[Reading]:
    values = input.file.read_bytes().splitlines()
    with _Nats() as server, asyncio.Runner() as runner:
        url = server.usage()
        with closing(_Publisher(runner, url)) as publisher:

            def from_subject() -> float:
                with _bridged(url, "--subject", _SUBJECT) as client:
                    publisher.publish(values)
                    return _drain(client, input)

            def from_stream() -> float:
                with _bridged(url, "--stream", _STREAM, "--consumer", uuid.uuid4().hex) as client:
                    return _drain(client, input)

            yield Reading("a backlog from a subject", watch.median_of(from_subject))
            publisher.add_stream()
            publisher.store(values)
            yield Reading("a backlog from a stream", watch.median_of(from_stream))
            with _bridged(url, "--stream", _STREAM) as client:
                _drain(client, input)
                yield Reading("one more message", _one_message(watch, client, publisher))
