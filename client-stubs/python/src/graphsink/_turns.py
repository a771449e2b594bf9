"""Limits how many calls are in the user's code at once."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import grpc

Request = TypeVar("Request")
Response = TypeVar("Response")


class Turns:
    def __init__(self, count: int) -> None:
        self.count = count
        self._free = threading.Semaphore(count)
        self._threads = ThreadPoolExecutor(count, "graphsink-turn")

    def taken_by(
        self, method: Callable[[Request, grpc.ServicerContext], Response]
    ) -> Callable[[Request, grpc.ServicerContext], Response]:
        def in_turn(request: Request, context: grpc.ServicerContext) -> Response:
            with self._free:
                return method(request, context)

        # With threads of their own, calls that queue behind a stuck one cannot starve Status, and
        # those that the sidecar has given up on never start.
        in_turn.experimental_thread_pool = self._threads  # type: ignore[attr-defined]
        return in_turn

    def drain(self) -> None:
        """Waits for each running call."""
        for _ in range(self.count):
            self._free.acquire()
        self._free.release(self.count)

    def close(self) -> None:
        self._threads.shutdown()
