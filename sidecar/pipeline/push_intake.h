#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "pipeline/pipeline.h"

namespace graphsink {

// Takes pushed requests, however they came. Sink.Ingest in sink.proto gives the rules and the
// errors. Any thread may call it.
class PushIntake {
 public:
  // A request's place among those under way, for as long as it lives.
  class Ticket {
   public:
    explicit Ticket(PushIntake& intake) : intake_(intake) {}
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket();

    // Call it before that many of the request's bytes are read or taken apart.
    absl::Status GrowTo(size_t bytes);

   private:
    PushIntake& intake_;
    bool entered_ = false;
    size_t bytes_ = 0;
  };

  // `timeout` is how long a request waits for the store.
  PushIntake(Pipeline& pipeline, Decoding& decoding, Duration timeout);

  // The answer of a sidecar that has no intake.
  static absl::Status Off();
  static absl::Status CheckCount(size_t records);

  // Gives the records their offsets and times, and returns how many deltas they gave.
  absl::StatusOr<int64_t> Push(std::span<Record> records);

 private:
  absl::Status Decode(std::span<Record> records, Instant deadline, Chunk& chunk);

  Pipeline& pipeline_;
  Decoding& decoding_;
  const Duration timeout_;

  std::mutex mutex_;
  // Guarded by mutex_.
  size_t requests_ = 0;
  size_t bytes_ = 0;
  // It starts at the time in microseconds, so that offsets rise across restarts too.
  int64_t next_offset_;
  std::vector<std::unique_ptr<Decoder>> idle_decoders_;
};

}  // namespace graphsink
