"""The real sidecar, and a bare gRPC caller that stands in for it."""

import contextlib
import os
import subprocess
import time
from pathlib import Path

import grpc

from graphsink import Client, SidecarError
from graphsink.v1 import store_pb2

SDK = Path(__file__).resolve().parents[1]
ROOT = SDK.parents[1]
SHOP = ROOT / "examples/demo/shop.jsonl"
GRAPHSINK = os.environ.get("GRAPHSINK_TEST_BINARY", ROOT / "build/bin/graphsink")
PATIENCE = 60


def graphsink(*arguments, check=True, **options):
    result = subprocess.run(
        [GRAPHSINK, *arguments], capture_output=True, encoding="utf-8", timeout=300, **options
    )
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


def run_once(folder, *arguments, file=SHOP, **options):
    listen = f"unix:{folder}/once.sock"
    return graphsink("run", "--once", "--file", file, "--listen", listen, *arguments, **options)


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE)
            finally:
                process.kill()


@contextlib.contextmanager
def sidecar(folder, *arguments, until="caught_up", file=SHOP):
    """Runs a file, and gives the sidecar's address once it is in the given state."""
    address = f"unix:{folder}/sink.sock"
    with running(GRAPHSINK, "run", "--file", file, "--listen", address, *arguments):
        eventually(lambda: _state(address) == until)
        yield address


def _state(address):
    with contextlib.suppress(SidecarError), Client(address) as client:
        return client.status().state


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def request(*ids, span=None, properties="{}"):
    message = store_pb2.ApplyDeltaRequest()
    message.nodes.add(ids=ids, versions=[1] * len(ids), properties=[properties] * len(ids))
    if span:
        key = store_pb2.CheckpointKey(sink_name="s", sink_version=2, source_id="id", partition=3)
        checkpoint = store_pb2.Checkpoint(key=key, position=span[1], source_name="t", mark=-7)
        message.ranges.add(from_position=span[0], checkpoint=checkpoint)
    return message


class Caller:
    def __init__(self, address):
        self.channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.channel.close()

    def start_apply(self, message, timeout=PATIENCE):
        call = self.channel.unary_unary(
            "/graphsink.v1.GraphStore/ApplyDelta", None, store_pb2.ApplyDeltaResponse.FromString
        )
        return call.future(message.SerializeToString(), timeout)

    def apply(self, message):
        return self.start_apply(message).result()

    def status(self):
        call = self.channel.unary_unary("/graphsink.v1.GraphStore/Status")
        return store_pb2.GraphStoreStatusResponse.FromString(call(b"", PATIENCE))

    def positions(self):
        return [checkpoint.position for checkpoint in self.status().checkpoints]

    def health(self, message=b""):
        return self.channel.unary_unary("/grpc.health.v1.Health/Check")(message, PATIENCE)
