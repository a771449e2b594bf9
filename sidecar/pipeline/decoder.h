#pragma once

#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "core/events.h"
#include "delta/chunk.h"
#include "delta/printable.h"
#include "delta/record.h"

namespace graphsink {

// Turns each record into any number of deltas. Each reading thread has its own.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // Adds the records to `chunk`, in order, and may stop after one that leaves it full.
  // An error is about the first record that it did not add:
  // INVALID_ARGUMENT blames that record, INTERNAL means that a consumer threw on it and ABORTED
  // that it hung or went down, and any other code is the decoder's own failure.
  virtual absl::Status Decode(std::span<const Record> records, Chunk& chunk) = 0;

  // From then on, Decode answers UNAVAILABLE where it would wait for a consumer that is down.
  virtual void GiveUpAt(Instant /*deadline*/) {}
};

// The fault of a record that a decoder failed on.
inline Fault FaultOf(const Record& record, const absl::Status& error) {
  Fault fault{.cause = Cause::kUnreadable,
              .offset = record.position.offset,
              .key = Printable(record.key.value_or("")),
              .reason = Printable(error.message()),
              .timestamp_ms = record.timestamp_ms};
  if (absl::IsInvalidArgument(error)) fault.cause = Cause::kBrokenRule;
  if (absl::IsInternal(error) || absl::IsAborted(error)) fault.cause = Cause::kConsumerFailed;
  if (absl::IsAborted(error)) fault.rest = std::chrono::minutes(2);
  return fault;
}

// A way of decoding: as deltas, by a mapping or by a consumer. Any thread may call it.
class Decoding {
 public:
  virtual ~Decoding() = default;

  virtual std::unique_ptr<Decoder> NewDecoder() = 0;

  // Changes when the same records would give other deltas. Empty if that cannot be told.
  virtual std::string Rules(const SourceState& /*source*/) { return ""; }

  // Why nothing can be decoded now. Called about once a second; it may block.
  virtual std::string Problem() { return ""; }

  // Makes running and later calls fail at once.
  virtual void Cancel() {}
};

}  // namespace graphsink
