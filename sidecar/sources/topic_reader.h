#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "kafka/admin.h"
#include "kafka/consumer.h"
#include "kafka/fetch_size.h"
#include "pipeline/mailbox.h"
#include "pipeline/source.h"
#include "sources/log_check.h"
#include "sources/topic_options.h"
#include "sources/turns.h"

namespace graphsink {

// One thread with one consumer, which reads the partitions that it is ordered to. A position's mark
// is a TopicMark.
class TopicReader {
 public:
  TopicReader(const TopicOptions& options, kafka::Admin& admin, Deliver deliver);
  ~TopicReader();

  // Any thread may call these. They do not block.
  void Read(ReadOrder order);
  void RequestStop();

 private:
  struct Cursor {
    // Has it read from `position` anew, once the log is seen to be the one that led there.
    void Restart();
    [[nodiscard]] bool rests() const { return next == Next::kRest; }

    ReadOrder order;
    // Everything before it has been delivered.
    Position position;
    bool delivered_any = false;
    // Nothing is delivered while there is one.
    std::optional<LogCheck> check;
    // What to do once the consumer is out of its poll. Until then, what it hands over is ignored.
    // kRest stops it as kStop does, but only until its next turn.
    enum class Next : uint8_t { kReadOn, kRestart, kStop, kRest } next = Next::kRestart;
  };

  // The topic's id, and when the broker was asked for it.
  struct Identity {
    std::string id;
    Instant asked_at;
  };

  // A position that the log no longer had. It stays refused when the log has grown past it again.
  struct Truncation {
    Position at;
    std::string reason;
  };

  void Run();
  void TakeOrders();
  void MoveCursors();
  void EndRoundIfOver();
  void ReplaceConsumer(std::unique_ptr<kafka::Consumer> consumer);
  void Handle(kafka::Fetched fetched);
  void Check(Cursor& cursor, kafka::Fetched& fetched);
  void HandRecords(Cursor& cursor, const kafka::Fetched& fetched);
  void Hand(Cursor& cursor, Delivery delivery);
  void Fail(Cursor& cursor, Cause cause, std::string reason);
  bool IsSameTopic(const ReadOrder& order);
  void HandleOutOfRange(Cursor& cursor, std::string_view error);
  void FailTruncated(Cursor& cursor, std::string_view what);

  const TopicOptions& options_;
  kafka::Admin& admin_;
  const Deliver deliver_;
  Mailbox mailbox_;

  // The thread holds this to replace the consumer, and others to wake it.
  std::mutex consumer_mutex_;
  std::unique_ptr<kafka::Consumer> consumer_;
  kafka::FetchSize fetch_size_;
  Turns turns_{Clock::now()};
  std::map<PartitionId, Cursor> cursors_;
  std::map<std::string, Identity> identities_;
  // The id that the consumer has read each topic under.
  std::map<std::string, std::string> consumed_ids_;
  std::map<PartitionId, Truncation> truncated_;

  std::thread thread_;
};

}  // namespace graphsink
