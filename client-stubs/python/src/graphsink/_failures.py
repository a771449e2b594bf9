"""Turns what a store raises into the status code that tells the sidecar what to do."""

import logging
from collections.abc import Mapping
from typing import NoReturn

import grpc

log = logging.getLogger("graphsink")

# The text travels in a header, percent-encoded, and gRPC drops headers over 8 KB.
_MOST_TEXT_BYTES = 2048


def abort(
    context: grpc.ServicerContext,
    method: str,
    error: BaseException,
    codes: Mapping[type[Exception], grpc.StatusCode],
) -> NoReturn:
    """Ends the call. An error that is not in `codes` is a bug in the store, and is logged."""
    for kind, code in codes.items():
        if isinstance(error, kind):
            context.abort(code, sendable(str(error) or kind.__name__))
    log.error("the store's %s failed", method, exc_info=error)
    context.abort(grpc.StatusCode.INTERNAL, describe(error))


def describe(error: BaseException) -> str:
    return sendable(f"{type(error).__name__}: {error}".removesuffix(": "))


def sendable(text: str) -> str:
    """Cuts it short, and escapes what is not Unicode."""
    return text.encode(errors="backslashreplace")[:_MOST_TEXT_BYTES].decode(errors="ignore")
