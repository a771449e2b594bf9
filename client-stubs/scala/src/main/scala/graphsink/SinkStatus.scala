package graphsink

import java.time.Instant

/** The sidecar's status. sink.proto describes each field. */
final case class SinkStatus(
    name: String,
    version: Int,
    group: Option[String],
    state: SinkState,
    rate: Double,
    lag: Long,
    lagSeconds: Double,
    counts: Counts,
    sources: Seq[SourceStatus],
    partitions: Seq[PartitionStatus],
    store: StoreStatus,
    warnings: Seq[String],
    started: Instant
)

// Each enum is in the order of sink.proto's numbers. Unknown is a value from a newer sidecar.

enum SinkState:
  case Unknown, Starting, WaitingForSource, WaitingForStore, CatchingUp, CaughtUp, Held, Stopping

enum PartitionState:
  case Unknown, Starting, CatchingUp, CaughtUp, Held, Elsewhere

enum HoldCause:
  case Unknown, BrokenRule, StoreRejected, StoreFailed, StoreCrashed, CheckpointsNotKept,
    SourceReplaced, Gap, Unreadable

final case class Counts(applied: Long, stale: Long, passedOver: Long)

/** Why a source cannot be read, or a store cannot be sent deltas. */
final case class Problem(reason: String, since: Instant)

final case class SourceStatus(name: String, id: String, problem: Option[Problem])

final case class PartitionStatus(
    topic: String,
    partition: Int,
    state: PartitionState,
    position: Long,
    end: Long,
    lag: Long,
    lagSeconds: Double,
    counts: Counts,
    failure: Option[Hold],
    gap: Long
)

/** The failure that holds a partition. Its name leaves `scala.util.Failure` usable. */
final case class Hold(
    cause: HoldCause,
    offset: Long,
    line: Option[Long],
    key: Option[String],
    reason: String,
    blamed: Boolean,
    since: Instant,
    attempts: Int
)

final case class StoreStatus(
    address: String,
    problem: Option[Problem],
    report: Option[StoreReport],
    calls: Long,
    retries: Long,
    rewinds: Long
)

/** What a store says of itself. */
final case class StoreReport(options: Options, status: Status, checkpoints: Seq[Checkpoint])
