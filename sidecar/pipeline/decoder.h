#pragma once

#include <functional>
#include <memory>
#include <span>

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

  // Adds the records to `chunk`, in order. An error is about the first record that it did not add:
  // INVALID_ARGUMENT blames that record, and any other code is the decoder's own failure.
  virtual absl::Status Decode(std::span<const Record> records, Chunk& chunk) = 0;
};

// The fault of a record that a decoder failed on.
inline Fault FaultOf(const Record& record, const absl::Status& error) {
  return {.cause = absl::IsInvalidArgument(error) ? Cause::kBrokenRule : Cause::kUnreadable,
          .offset = record.position.offset,
          .key = Printable(record.key.value_or("")),
          .reason = Printable(error.message()),
          .timestamp_ms = record.timestamp_ms};
}

using DecoderFactory = std::function<std::unique_ptr<Decoder>()>;

}  // namespace graphsink
