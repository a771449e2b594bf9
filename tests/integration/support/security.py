"""What the tests of secured ports share."""

import http.client
import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import grpc

from harness.pki import Mount
from integration.support.protos import OPTIONS
from integration.support.waiting import DEADLINE_SECONDS


def tls_flags(prefix: str, mount: Mount, ca: str = "ca") -> list[object]:
    """--PREFIX-cert, --PREFIX-key and --PREFIX-CA."""
    files = {"cert": mount.cert, "key": mount.key, ca: mount.ca}
    return [f"--{prefix}-{name}={path}" for name, path in files.items()]


def tls_channel(address: str, ca: Path, identity: Mount | None = None) -> Any:
    pair = (identity.key.read_bytes(), identity.cert.read_bytes()) if identity else ()
    credentials = grpc.ssl_channel_credentials(ca.read_bytes(), *pair)
    return grpc.secure_channel(address, credentials, OPTIONS)


def request(
    address: str,
    path: str,
    body: str | None = None,
    headers: Mapping[str, str] | None = None,
    ca: Path | None = None,
    identity: Mount | None = None,
) -> tuple[int, str]:
    """The status and body of a GET, or with a body of a POST. 0 if there is no answer."""
    connection = http.client.HTTPConnection(address, timeout=DEADLINE_SECONDS)
    if ca:
        context = ssl.create_default_context(cafile=ca)
        if identity:
            context.load_cert_chain(identity.cert, identity.key)
        connection = http.client.HTTPSConnection(address, timeout=DEADLINE_SECONDS, context=context)
    try:
        connection.request("GET" if body is None else "POST", path, body, dict(headers or {}))
        response = connection.getresponse()
        return response.status, response.read().decode()
    except OSError as error:
        return 0, str(error)
    finally:
        connection.close()
