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
    started: Instant,
    ready: Boolean = false,
    consumer: Option[ConsumerStatus] = None
)

// Each enum is in the order of sink.proto's numbers. Unknown is a value from a newer sidecar.

enum SinkState:
  case Unknown, Starting, WaitingForSource, WaitingForStore, CatchingUp, CaughtUp, Held, Stopping,
    Paused, WaitingForConsumer

enum PartitionState:
  case Unknown, Starting, CatchingUp, CaughtUp, Held, Elsewhere

enum HoldCause:
  case Unknown, BrokenRule, StoreRejected, StoreFailed, StoreCrashed, CheckpointsNotKept,
    SourceReplaced, Gap, Unreadable, ConsumerFailed

final case class Counts(
    applied: Long,
    stale: Long,
    passedOver: Long,
    done: Long = 0,
    skipped: Long = 0,
    superseded: Long = 0,
    deadLettered: Long = 0
)

/** Why a source cannot be read, or a store or consumer cannot be sent anything. */
final case class Problem(reason: String, since: Instant)

final case class SourceStatus(name: String, id: String, problem: Option[Problem])

final case class ConsumerStatus(address: String, problem: Option[Problem])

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

/** What a skipped record was held for, and the `--skip` that passes it in every replica. */
final case class Skipped(hold: Hold, setting: String)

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
