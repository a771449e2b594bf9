"""What `Client.status` returns. The fields are explained in proto/graphsink/v1/sink.proto."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal


@dataclass(frozen=True)
class Counts:
    applied: int
    stale: int
    passed_over: int


@dataclass(frozen=True)
class SourceStatus:
    name: str
    id: str
    problem: str
    problem_since: datetime | None


@dataclass(frozen=True)
class Failure:
    """What holds a partition."""

    cause: Literal[
        "unspecified",
        "broken_rule",
        "store_rejected",
        "store_failed",
        "store_crashed",
        "checkpoints_not_kept",
        "source_replaced",
        "gap",
        "unreadable",
    ]
    offset: int
    line: int
    key: str
    reason: str
    blamed: bool
    since: datetime | None
    attempts: int


@dataclass(frozen=True)
class PartitionStatus:
    topic: str
    partition: int
    state: Literal["unspecified", "starting", "catching_up", "caught_up", "held", "elsewhere"]
    position: int
    end: int
    lag: int
    lag_seconds: float
    counts: Counts
    failure: Failure | None
    gap: int


@dataclass(frozen=True)
class StoreReport:
    """The store's last answer about itself."""

    health: Literal["unspecified", "serving", "not_serving"]
    name: str
    detail: str
    node_count: int | None
    edge_count: int | None
    sharing: Literal["unspecified", "private", "shared"]
    max_concurrent_calls: int
    preferred_batch_rows: int
    preferred_batch_bytes: int


@dataclass(frozen=True)
class StoreStatus:
    address: str
    problem: str
    problem_since: datetime | None
    report: StoreReport | None
    calls: int
    retries: int
    rewinds: int


@dataclass(frozen=True)
class SinkStatus:
    name: str
    version: int
    group: str
    state: Literal[
        "unspecified",
        "starting",
        "waiting_for_source",
        "waiting_for_store",
        "catching_up",
        "caught_up",
        "held",
        "stopping",
    ]
    rate: float
    lag: int
    lag_seconds: float
    counts: Counts
    sources: list[SourceStatus]
    partitions: list[PartitionStatus]
    store: StoreStatus
    warnings: list[str]
    started: datetime | None
