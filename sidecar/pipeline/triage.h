#pragma once

#include <map>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "core/record_name.h"
#include "pipeline/decoder.h"
#include "pipeline/source.h"

namespace graphsink {

// Where blamed records are set aside. Any thread may call it.
class DeadLetters {
 public:
  virtual ~DeadLetters() = default;

  // Returns once the record is safely there.
  virtual absl::Status Write(const RecordName& name, const Record& record,
                             std::string_view reason) = 0;

  // Makes running and later calls fail at once.
  virtual void Cancel() = 0;
};

// Decodes deliveries, and decides for each bad record whether it is passed or stops the reading.
// Each reading thread has its own.
class Triage {
 public:
  // `dead_letters` is null if there is no such topic.
  Triage(std::unique_ptr<Decoder> decoder, DeadLetters* dead_letters, int dead_letter_limit)
      : decoder_(std::move(decoder)), dead_letters_(dead_letters), limit_(dead_letter_limit) {}

  // Fills `chunk`, and returns the rest of its arrival. A full chunk may end before the delivery.
  Arrival Decode(const Delivery& delivery, Chunk& chunk);

 private:
  struct Streak {
    Epoch epoch = 0;
    int dead_letters = 0;
  };

  // Adds the record with no deltas, and counts it in the streak. If that fails, it sets the
  // arrival's fault instead.
  void PassOver(const ReadOrder& order, const Record& record, Fate fate, Fault fault, Chunk& chunk,
                Arrival& arrival);

  const std::unique_ptr<Decoder> decoder_;
  DeadLetters* const dead_letters_;
  const int limit_;
  std::map<PartitionId, Streak> streaks_;
};

}  // namespace graphsink
