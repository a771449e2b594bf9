"""Who may call a server: its socket's mode, or on TCP its TLS and token."""

import hmac
import os
import re
from collections.abc import Callable
from typing import Any, NoReturn

import grpc

from graphsink import _secrets
from graphsink._address import Address
from graphsink._failures import log
from graphsink._secrets import Pems, Rotating, SecretFile
from graphsink._store import Options

_CERT = "GRAPHSINK_SERVE_CERT"
_KEY = "GRAPHSINK_SERVE_KEY"
_CLIENT_CA = "GRAPHSINK_SERVE_CLIENT_CA"
_TOKEN = "GRAPHSINK_STORE_TOKEN_FILE"
_SOCKET_MODE = "GRAPHSINK_SOCKET_MODE"


class Guard:
    """Raises `ValueError` for settings that are wrong, or that leave the server open to others."""

    def __init__(self, address: Address, options: Options) -> None:
        self.socket_mode = 0o600
        self.credentials: grpc.ServerCredentials | None = None
        self.interceptors: list[grpc.ServerInterceptor] = []
        if address.path:
            self.socket_mode = _socket_mode(options)
            return

        cert = SecretFile.named_by("cert_file", options.get("cert_file"), _CERT)
        key = SecretFile.named_by("key_file", options.get("key_file"), _KEY)
        ca = SecretFile.named_by("client_ca_file", options.get("client_ca_file"), _CLIENT_CA)
        token_file = SecretFile.named_by("token_file", options.get("token_file"), _TOKEN)
        if not (ca or token_file or address.is_loopback):
            raise ValueError(
                f"{address} is not loopback, so anyone could call it; set {_TOKEN}, or "
                f"{_CLIENT_CA} with {_CERT} and {_KEY}"
            )
        if cert or key or ca:
            if not (cert and key):
                raise ValueError(f"TLS needs both {_CERT} and {_KEY}")
            self.credentials = _credentials(_secrets.rotating_pems(cert, key, ca))
        if token_file:
            token = _secrets.rotating_token(token_file)
            if ca:
                log.warning("with a client CA, callers need a certificate; the token is not used")
            else:
                self.interceptors.append(_TokenCheck(token))


def _socket_mode(options: Options) -> int:
    setting, text = _SOCKET_MODE, os.environ.get(_SOCKET_MODE) or "600"
    if "socket_mode" in options:
        setting, text = "socket_mode", f"{options['socket_mode']:03o}"
    if not re.fullmatch("0?[67][0-7]{2}", text):
        raise ValueError(f"{setting} must be octal and let its owner in, as 660 (in code, 0o660)")
    return int(text, 8)


def _credentials(pems: Rotating[Pems]) -> grpc.ServerCredentials:
    served = pems.current()

    def configuration() -> grpc.ServerCertificateConfiguration:
        assert served.key and served.cert
        return grpc.ssl_server_certificate_configuration([(served.key, served.cert)], served.ca)

    def before_each_handshake() -> grpc.ServerCertificateConfiguration | None:
        nonlocal served
        before, served = served, pems.current()
        return configuration() if served != before else None

    # grpcio either demands a client certificate or never asks for one.
    return grpc.dynamic_ssl_server_credentials(
        configuration(),
        before_each_handshake,  # type: ignore[arg-type]
        require_client_authentication=served.ca is not None,
    )


class _TokenCheck(grpc.ServerInterceptor):
    def __init__(self, token: Rotating[str]) -> None:
        self._token = token

    def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Any], call: grpc.HandlerCallDetails
    ) -> Any:
        if call.method.startswith("/grpc.health.v1.Health/") or self._has_token(call):
            return continuation(call)
        # As a stream, so that a stranger's request is never read.
        return grpc.stream_stream_rpc_method_handler(_refuse)

    def _has_token(self, call: grpc.HandlerCallDetails) -> bool:
        header = dict(call.invocation_metadata).get("authorization", "")
        scheme, _, given = str(header).partition(" ")
        return scheme.lower() == "bearer" and hmac.compare_digest(
            given.strip().encode(errors="replace"), self._token.current().encode()
        )


def _refuse(_requests: object, context: grpc.ServicerContext) -> NoReturn:
    context.abort(
        grpc.StatusCode.UNAUTHENTICATED,
        f"the token is missing or wrong; see {_TOKEN} on both sides",
    )
