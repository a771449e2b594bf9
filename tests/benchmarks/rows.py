"""The comparisons and their targets. To add one, write its sides in sides.py and list it here."""

from collections.abc import Iterable
from dataclasses import dataclass

from benchmarks import sides
from benchmarks.sides import Side
from harness.database import DatabaseServer
from harness.neo4j import Neo4j
from harness.postgres import Postgres

# By their folders under databases/.
DATABASES: dict[str, type[DatabaseServer]] = {"neo4j": Neo4j, "postgres": Postgres}

TENFOLD = 10
# How many times as long a delta may take at that size.
MOST_TENFOLD_SLOWDOWN = 1.3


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
    # The database that both sides write to.
    database: str | None = None
    # For a slow baseline, both sides read a topic this many times smaller.
    shrink: int = 1
    # The workload of events that it reads in the place of deltas.
    events: str | None = None

    def targets(self, workload: str) -> Targets | None:
        if workload in ("carts", self.events) or self.carts_targets is None:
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


@dataclass(frozen=True)
class ContentionRow:
    database: str


@dataclass(frozen=True)
class PushRow:
    # The least that our rate may be, as a multiple of the baseline's.
    speed: float


@dataclass(frozen=True)
class InterfacesRow:
    pass


type AnyRow = Row | LatencyRow | ContentionRow | PushRow | InterfacesRow


def _neo4j_row(baseline: Side, speed: float, shrink: int = 1) -> Row:
    return Row(sides.NEO4J_STORE, baseline, Targets(speed), database="neo4j", shrink=shrink)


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
_DATABASES: dict[str, AnyRow] = {
    "neo4j-general": _neo4j_row(sides.GENERAL_CYPHER, speed=3),
    "neo4j-tailored": _neo4j_row(sides.TAILORED_CYPHER, speed=1.5),
    "neo4j-single": _neo4j_row(sides.SINGLE_CYPHER, speed=25, shrink=4),
    "neo4j-contention": ContentionRow("neo4j"),
    "postgres": Row(sides.POSTGRES_STORE, sides.JDBC, Targets(speed=2), database="postgres"),
    "postgres-contention": ContentionRow("postgres"),
}
_EVENTS: dict[str, AnyRow] = {
    "mapping": Row(sides.MAPPING, sides.JAVA_BY_HAND, Targets(speed=4), events="enrollments"),
    "push": PushRow(speed=3),
}
ROWS: dict[str, AnyRow] = {**_CORE, **_SDKS, **_DATABASES, **_EVENTS, "interfaces": InterfacesRow()}
GROUPS = {
    "core": list(_CORE),
    "sdks": list(_SDKS),
    "databases": list(_DATABASES),
    "events": list(_EVENTS),
}


def select(names: Iterable[str]) -> list[AnyRow]:
    """Takes the names of rows and of groups, and gives each row once."""
    wanted = (row for name in names for row in GROUPS.get(name, [name]))
    return [ROWS[name] for name in dict.fromkeys(wanted)]
