"""The comparisons and their targets. To add one, write its sides in sides.py and list it here."""

from collections.abc import Iterable
from dataclasses import dataclass

from benchmarks import sides
from benchmarks.sides import Side


@dataclass(frozen=True)
class Targets:
    # The least that our rate may be, as a multiple of the baseline's.
    speed: float
    # The most memory that the sidecar may take, as a share of the baseline's and in all.
    memory_share: float | None = None
    memory_mb: float | None = None


@dataclass(frozen=True)
class Row:
    ours: Side
    baseline: Side
    # None for a row that is only reported.
    carts_targets: Targets | None
    # The SDK whose programs it runs.
    sdk: str | None = None

    def targets(self, workload: str) -> Targets | None:
        if workload == "carts" or self.carts_targets is None:
            return self.carts_targets
        # Elsewhere a row must not fall behind its baseline, unless that baseline is the limit.
        return Targets(speed=min(1, self.carts_targets.speed))


@dataclass(frozen=True)
class LatencyRow:
    ours: Side
    baseline: Side
    # The most that our p99 may be above the baseline's.
    margin_ms: float
    sdk: str


def _sdk_rows(sdk: str, speed: float, margin_ms: float) -> dict[str, Row | LatencyRow]:
    its = sides.SDKS[sdk]
    return {
        sdk: Row(its.graph, its.baseline, Targets(speed), sdk),
        f"{sdk}-typed": Row(its.typed, its.baseline, None, sdk),
        f"{sdk}-latency": LatencyRow(its.latency, its.baseline, margin_ms, sdk),
    }


_CORE = {
    "built-in": Row(sides.BUILT_IN, sides.JAVA, Targets(speed=5, memory_share=0.2)),
    "remote": Row(sides.REMOTE, sides.JAVA, Targets(speed=4)),
    "sidecar-alone": Row(sides.SIDECAR_ALONE, sides.READ_LOOP, Targets(speed=0.5, memory_mb=80)),
}
_SDKS = {
    **_sdk_rows("python", speed=2, margin_ms=2),
    **_sdk_rows("go", speed=4, margin_ms=1),
    **_sdk_rows("scala", speed=2, margin_ms=1),
}
ROWS: dict[str, Row | LatencyRow] = {**_CORE, **_SDKS}
GROUPS = {"core": list(_CORE), "sdks": list(_SDKS)}


def select(names: Iterable[str]) -> list[Row | LatencyRow]:
    """Takes the names of rows and of groups, and gives each row once."""
    wanted = (row for name in names for row in GROUPS.get(name, [name]))
    return [ROWS[name] for name in dict.fromkeys(wanted)]
