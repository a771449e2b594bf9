package graphsink

/** Where a record is. `offset` is the one that its producer was told. */
final case class RecordPosition(topic: String, partition: Int, offset: Long)

/** What [[Client.tail]] gives. */
enum TailEvent:
  case Applied(record: RecordPosition, row: Row)
  case Refused(record: RecordPosition, action: RefusalAction, key: Option[String], reason: String)

  /** Events were left out here, because the watcher was behind. */
  case Missed(count: Long)

/** In the order of sink.proto's numbers. Unknown is a value from a newer sidecar. */
enum RefusalAction:
  case Unknown, Held, Skipped, Superseded, DeadLettered, Returned
