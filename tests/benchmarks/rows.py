"""The comparisons and their targets. To add one, write its sides in sides.py and list it here."""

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
    carts_targets: Targets

    def targets(self, workload: str) -> Targets:
        if workload == "carts":
            return self.carts_targets
        # Elsewhere a row must not fall behind its baseline, unless that baseline is the limit.
        return Targets(speed=min(1, self.carts_targets.speed))


ROWS = {
    "built-in": Row(sides.BUILT_IN, sides.JAVA, Targets(speed=5, memory_share=0.2)),
    "remote": Row(sides.REMOTE, sides.JAVA, Targets(speed=4)),
    "sidecar-alone": Row(sides.SIDECAR_ALONE, sides.READ_LOOP, Targets(speed=0.5, memory_mb=80)),
}
