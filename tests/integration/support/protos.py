"""The protocol's Python modules, generated under build/ when first imported."""

import fcntl
import hashlib
import importlib
import subprocess
import sys
from pathlib import Path
from typing import Any

import grpc

from harness.paths import BUILD, ROOT

# gRPC's defaults would send loopback traffic to a proxy, and let two servers share a port.
OPTIONS = [
    ("grpc.enable_http_proxy", 0),
    ("grpc.so_reuseport", 0),
    ("grpc.use_local_subchannel_pool", 1),
]


def _generate() -> Path:
    protos = sorted((ROOT / "proto").rglob("*.proto"))
    sources = [grpc.__version__.encode(), *(proto.read_bytes() for proto in protos)]
    output = BUILD / "python-stubs" / hashlib.sha256(b"".join(sources)).hexdigest()[:16]
    output.mkdir(parents=True, exist_ok=True)
    with (output / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (output / "done").exists():
            flags = [f"-I{ROOT / 'proto'}", f"--python_out={output}", f"--grpc_python_out={output}"]
            subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *flags, *protos], check=True)
            (output / "done").touch()
    return output


def _load(name: str) -> tuple[Any, Any]:
    messages = f"graphsink.v1.{name}_pb2"
    return importlib.import_module(messages), importlib.import_module(f"{messages}_grpc")


def connect(address: str) -> Any:
    """A channel that remembers no earlier failure, and so never waits out a backoff."""
    return grpc.insecure_channel(address, OPTIONS)


sys.path.insert(0, str(_generate()))
store_pb, store_grpc = _load("store")
sink_pb, sink_grpc = _load("sink")
reader_pb, reader_grpc = _load("reader")
consumer_pb, consumer_grpc = _load("consumer")
