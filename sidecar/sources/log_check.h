#pragma once

#include <cstdint>

#include "core/topic_mark.h"
#include "kafka/consumer.h"

namespace graphsink {

// Gives each record's position its mark, and returns the position at `to`, which is past them all.
Position MarkRecords(Position from, const kafka::Fetched& fetched, int64_t to);

// Reads a little before a position, to see whether the log is still the one that led to it.
//
// Compaction and retention only remove records, and each replica compacts at its own pace. So a
// record that is absent proves nothing, and neither does one that was absent before.
class LogCheck {
 public:
  enum class Verdict : uint8_t {
    // The position is not reached yet.
    kReadOn,
    // Read again, from `from()`.
    kLookFurtherBack,
    kSameLog,
    kOtherLog,
  };

  LogCheck(TopicMark::LastRecord last, int64_t position)
      : last_(last), position_(position), from_(last.offset) {}

  [[nodiscard]] int64_t from() const { return from_; }

  // Takes the records before the position out of `fetched`.
  Verdict Read(kafka::Fetched& fetched);

  // For a log that starts past `from()`, and no later than the position.
  void StartAt(int64_t start) {
    from_ = start;
    may_look_further_ = false;
  }

 private:
  TopicMark::LastRecord last_;
  int64_t position_;
  int64_t from_;
  bool may_look_further_ = true;
};

}  // namespace graphsink
