"""The exceptions that mean something to the sidecar, and those that the SDK raises."""


class Error(Exception):
    """The base of this package's exceptions."""


class Rejected(Error):
    """Raise it from `apply` or a handler, for a row or a record that can never be taken.

    The sidecar finds the record, blames it, holds its partition and shows the reason.
    """


class Conflict(Error):
    """Raise it from `apply` after a deadlock or a conflict. The sidecar retries at once."""


class Behind(Error):
    """Raised by `Batch.check`. Let it out of `apply`, and the sidecar sends what is missing."""


class NotFound(Error, LookupError):
    """The node that `neighbors` was to start from is absent, or deleted and not asked for.

    From `wait_for_record`: the sidecar does not read that partition.
    """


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


class Refused(SidecarError):
    """The request breaks a rule, or the store rejected it. Sending it again will not help."""


class TooLarge(SidecarError):
    """The push is over a limit. Split it."""


class Busy(SidecarError):
    """The queue for pushes is full. Wait, and send it again."""


class WrongState(SidecarError):
    """The sidecar cannot do that now: it takes no pushes, or is not held on that record.

    From a query: its store is away, or has no reader.
    """


class Unavailable(SidecarError):
    """The sidecar, or for a push its store, cannot be reached, or the TLS handshake failed."""


class TimedOut(SidecarError):
    """The time ran out. After a wait, `detail` says what is in the way."""


class Unauthenticated(SidecarError):
    """The call needs a token or a client certificate, and had no valid one."""
