"""Addresses, spelled as the sidecar spells them."""

import ipaddress
import os
import re
from dataclasses import dataclass
from urllib.parse import quote

_MOST_PATH_BYTES = 107
_TCP = re.compile(r"(\[[^/ @]+\]|[^/ @:]*):([0-9]{1,5})")


@dataclass(frozen=True)
class Address:
    """A Unix socket if it has a path, and otherwise TCP."""

    path: str = ""
    host: str = ""
    port: int = 0

    @staticmethod
    def parse(text: str) -> "Address":
        if text.startswith("unix:") and (path := text.removeprefix("unix:")):
            if len(os.fsencode(path)) > _MOST_PATH_BYTES:
                raise ValueError(
                    f"the socket path {path!r} is too long; keep it to {_MOST_PATH_BYTES} bytes"
                )
            return Address(path=re.sub("^/+", "/", path))
        tcp = _TCP.fullmatch(text)
        if not tcp or int(tcp[2]) > 65535:
            raise ValueError(f"{text!r} is not an address; give unix:PATH, HOST:PORT or :PORT")
        return Address(host=tcp[1] or "127.0.0.1", port=int(tcp[2]))

    @property
    def target(self) -> str:
        """As gRPC takes it, which for a path is a URI."""
        return f"unix:{quote(self.path)}" if self.path else str(self)

    @property
    def is_loopback(self) -> bool:
        """No name but localhost is, since what a name resolves to can change."""
        try:
            ip = ipaddress.ip_address(self.host.strip("[]"))
        except ValueError:
            return self.host.lower() == "localhost"
        return (getattr(ip, "ipv4_mapped", None) or ip).is_loopback

    def __str__(self) -> str:
        return f"unix:{self.path}" if self.path else f"{self.host}:{self.port}"
