"""The time from publishing to applying, for nodes whose version is when they were published."""

import sys
import time


class Latencies:
    def __init__(self) -> None:
        self._microseconds: list[int] = []

    def applied(self, id: object, version: int) -> None:
        """The node `last` is not measured, and has the others printed."""
        if id == "last":
            print("latencies_us:", " ".join(map(str, self._microseconds)), file=sys.stderr)
        else:
            self._microseconds.append(time.time_ns() // 1000 - version)
