"""The exceptions that mean something to the sidecar, and those that the SDK raises."""


class Error(Exception):
    """The base of this package's exceptions."""


class Rejected(Error):
    """Raise it from `apply` if the store can never hold one of the rows.

    The sidecar finds the record, blames it, holds its partition and shows the reason.
    """


class Conflict(Error):
    """Raise it from `apply` after a deadlock or a conflict. The sidecar retries at once."""


class Behind(Error):
    """Raised by `Batch.check`. Let it out of `apply`, and the sidecar sends what is missing."""


class NotFound(Error, LookupError):
    """The node that `neighbors` was to start from is absent, or deleted and not asked for."""


class InvalidDelta(Error, ValueError):
    """The sidecar would refuse the delta that was being built."""


class CannotListen(Error, OSError):
    """The server's address is in use, or cannot be bound."""


class SidecarError(Error):
    """A client's call failed. `code` is the name of its gRPC status, such as "UNAVAILABLE"."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"
