"""Tokens, certificates and keys: read from files, and read again so that they can rotate."""

import codecs
import os
import re
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from graphsink._failures import log

T = TypeVar("T")
FilePath: TypeAlias = str | os.PathLike[str]

# Far above any real bundle. It stops a wrong path from being read into memory.
_MOST_BYTES = 4 << 20


class SecretFile(NamedTuple):
    # The option or variable that named it, for messages.
    setting: str
    path: Path

    @staticmethod
    def named_by(option: str, given: FilePath | None, variable: str) -> "SecretFile | None":
        if given:
            return SecretFile(option, Path(given).absolute())
        if path := os.environ.get(variable):
            return SecretFile(variable, Path(path).absolute())
        return None

    def read(self) -> bytes:
        try:
            with self.path.open("rb") as file:
                content = file.read(_MOST_BYTES + 1)
        except OSError as error:
            # A path that leads nowhere may be the secret itself, so it is not repeated.
            raise ValueError(f"cannot read the file of {self.setting}: {error.strerror}") from None
        if len(content) > _MOST_BYTES:
            raise ValueError(f"{self} is over 4 MiB")
        if not (content := content.removeprefix(codecs.BOM_UTF8).strip()):
            raise ValueError(f"{self} is empty")
        return content

    def __str__(self) -> str:
        return f"{self.setting} ({self.path})"


class Pems(NamedTuple):
    cert: bytes | None
    key: bytes | None
    ca: bytes | None


class Rotating(Generic[T]):
    """The newest value that could be loaded. Only the first load raises."""

    def __init__(self, load: Callable[[T | None], T]) -> None:
        self._load = load
        self._value = load(None)
        self._problem = ""

    def current(self) -> T:
        try:
            self._value = self._load(self._value)
            self._problem = ""
        except ValueError as error:
            if str(error) != self._problem:
                log.warning("%s; keeping what was read before", error)
            self._problem = str(error)
        return self._value


def rotating_token(file: SecretFile) -> Rotating[str]:
    def load(_: str | None) -> str:
        token = file.read()
        if not re.fullmatch(rb"[ -~]+", token):
            raise ValueError(f"{file} must hold one line of printable ASCII")
        return token.decode()

    return Rotating(load)


def rotating_pems(
    cert: SecretFile | None, key: SecretFile | None, ca: SecretFile | None
) -> Rotating[Pems]:
    def read() -> Pems:
        return Pems(*(file.read() + b"\n" if file else None for file in (cert, key, ca)))

    def load(before: Pems | None) -> Pems:
        pems = read()
        if pems != before:
            _check(cert, key, ca)
            # The check reads the files for itself.
            if read() != pems:
                raise ValueError("the certificate files changed while they were read")
        return pems

    return Rotating(load)


def _check(cert: SecretFile | None, key: SecretFile | None, ca: SecretFile | None) -> None:
    """gRPC takes anything, and then fails each handshake without saying which file is wrong."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    if cert and key:
        try:
            # With no password, OpenSSL would ask for one at the terminal.
            context.load_cert_chain(cert.path, key.path, password="")
        except OSError:
            raise ValueError(
                f"{cert} and {key} are not a PEM certificate and its unencrypted key"
            ) from None
    if ca:
        try:
            context.load_verify_locations(ca.path)
        except OSError:
            raise ValueError(f"{ca} does not hold PEM certificates") from None
