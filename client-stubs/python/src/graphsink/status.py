"""What a client's `status`, `tail` and `skip` give. proto/graphsink/v1/sink.proto explains it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

from graphsink._rows import Row


@dataclass(frozen=True)
class Counts:
    applied: int
    stale: int
    passed_over: int
    done: int = 0
    skipped: int = 0
    superseded: int = 0
    dead_lettered: int = 0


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
        "consumer_failed",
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
class ConsumerStatus:
    address: str
    problem: str
    problem_since: datetime | None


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
        "paused",
        "waiting_for_consumer",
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
    ready: bool = False
    consumer: ConsumerStatus | None = None


@dataclass(frozen=True)
class Skipped:
    # What the record was held for.
    failure: Failure
    # The value of --skip that makes every replica and every replay pass it.
    setting: str


@dataclass(frozen=True)
class RecordPosition:
    topic: str
    partition: int
    offset: int


@dataclass(frozen=True)
class Applied:
    record: RecordPosition
    row: Row


@dataclass(frozen=True)
class Refusal:
    record: RecordPosition
    action: Literal["unspecified", "held", "skipped", "superseded", "dead_lettered", "returned"]
    key: str
    reason: str


@dataclass(frozen=True)
class Missed:
    """Events that were left out, because their reader was behind."""

    count: int


TailEvent: TypeAlias = Applied | Refusal | Missed
