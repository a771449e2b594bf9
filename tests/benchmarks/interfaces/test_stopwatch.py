"""A timing must fail if its work was not done."""

import pytest

from benchmarks.interfaces.inputs import handled
from benchmarks.interfaces.stopwatch import Stopwatch
from benchmarks.programs import BenchmarkError


def test_each_repeat_is_checked() -> None:
    logs = iter(["done: 7 applied, 3 stale, 0 passed over", "stopped: 7 applied, 3 stale"])
    with pytest.raises(BenchmarkError, match="it gave 0, not 10"):
        Stopwatch(runs=30).median(lambda: next(logs), 10, handled)
