"""A client's channel to a sidecar, plain or asyncio, with its TLS and token."""

import os
import threading
from types import ModuleType
from typing import Any

import grpc

from graphsink import _secrets, _wire
from graphsink._address import Address
from graphsink._calls import Call
from graphsink._failures import log
from graphsink._secrets import FilePath, Pems, Rotating, SecretFile

_CA = "GRAPHSINK_CLIENT_CA"
_CERT = "GRAPHSINK_CLIENT_CERT"
_KEY = "GRAPHSINK_CLIENT_KEY"
_TOKEN = "GRAPHSINK_TOKEN_FILE"
_GRPC_OPTIONS = (
    # gRPC would send even a call to 127.0.0.1 through $http_proxy.
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_receive_message_length", _wire.MOST_MESSAGE_BYTES),
    ("grpc.max_reconnect_backoff_ms", 1000),
)


class Credentials:
    """What a client shows and trusts at an address. Raises `ValueError` for a wrong setting."""

    def __init__(
        self,
        address: Address,
        ca_file: FilePath | None = None,
        cert_file: FilePath | None = None,
        key_file: FilePath | None = None,
        token_file: FilePath | None = None,
    ) -> None:
        self.pems: Rotating[Pems] | None = None
        self.token: Rotating[str] | None = None
        if address.path:
            return
        ca = SecretFile.named_by("ca_file", ca_file, _CA)
        cert = SecretFile.named_by("cert_file", cert_file, _CERT)
        key = SecretFile.named_by("key_file", key_file, _KEY)
        if (cert or key) and not (cert and key and ca):
            raise ValueError(f"a client certificate needs all of {_CERT}, {_KEY} and {_CA}")
        if ca:
            self.pems = _secrets.rotating_pems(cert, key, ca)
        if token := SecretFile.named_by("token_file", token_file, _TOKEN):
            self.token = _secrets.rotating_token(token)
            if not (ca or address.is_loopback):
                log.warning("the token goes to %s in the clear; set %s for TLS", address, _CA)


def sidecar_address(given: str | None) -> Address:
    return Address.parse(given or os.environ.get("GRAPHSINK_ADDRESS") or "127.0.0.1:7626")


class Connection:
    """`api` is the module `grpc` or `grpc.aio`, and a call returns whatever that kind returns."""

    def __init__(self, api: ModuleType, address: Address, credentials: Credentials) -> None:
        self._api = api
        self._target = address.target
        self._credentials = credentials
        self._lock = threading.Lock()
        self._closed = False
        self._pems = credentials.pems.current() if credentials.pems else None
        # The last is in use. A channel's certificates are fixed, so a rotation adds one, and those
        # before it stay open for the calls that are on them.
        self._channels = [self._open()]

    def start(self, call: Call[Any]) -> Any:
        channel, token = self._channel(), self._credentials.token
        kind = channel.unary_stream if call.streams else channel.unary_unary
        return kind(f"/graphsink.v1.{call.method}", None, call.answer.FromString)(
            call.request.SerializeToString(),
            timeout=call.timeout,
            metadata=(("authorization", f"Bearer {token.current()}"),) if token else None,
        )

    def channels_to_close(self) -> list[Any]:
        with self._lock:
            self._closed = True
            return self._channels

    def _channel(self) -> Any:
        with self._lock:
            if self._credentials.pems and not self._closed:
                before, self._pems = self._pems, self._credentials.pems.current()
                if self._pems != before:
                    self._channels.append(self._open())
            return self._channels[-1]

    def _open(self) -> Any:
        if not self._pems:
            return self._api.insecure_channel(self._target, _GRPC_OPTIONS)
        tls = grpc.ssl_channel_credentials(self._pems.ca, self._pems.key, self._pems.cert)
        return self._api.secure_channel(self._target, tls, _GRPC_OPTIONS)
