#include "sources/topic_reader.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "delta/printable.h"

namespace graphsink {
namespace {

using namespace std::chrono_literals;
using Then = kafka::Fetched::Then;

// librdkafka reads on in a re-created topic without a word, but only after a failed fetch and its
// backoff of 500 ms. So records are from the topic that the broker named less than that long ago.
constexpr Duration kIdentityLease = 250ms;

}  // namespace

void TopicReader::Cursor::Restart() {
  next = Next::kRestart;
  check.reset();
  if (const auto last = TopicMark::Of(position).last) check.emplace(*last, position.offset);
}

TopicReader::TopicReader(const TopicOptions& options, kafka::Admin& admin, Deliver deliver)
    : options_(options), admin_(admin), deliver_(std::move(deliver)), thread_([this] { Run(); }) {}

TopicReader::~TopicReader() {
  RequestStop();
  thread_.join();
}

void TopicReader::Read(ReadOrder order) {
  mailbox_.Put(std::move(order));
  const std::scoped_lock lock(consumer_mutex_);
  if (consumer_) consumer_->Wake();
}

void TopicReader::RequestStop() {
  mailbox_.Close();
  const std::scoped_lock lock(consumer_mutex_);
  if (consumer_) consumer_->Wake();
}

void TopicReader::Run() {
  while (!mailbox_.closed()) {
    TakeOrders();
    MoveCursors();
    if (!consumer_) {
      mailbox_.WaitFor(1s);
      continue;
    }
    // A wake-up is lost if the consumer is busy then, so the wait is short.
    const auto [traffic, waited] =
        consumer_->Poll(turns_.any_resting() ? 25ms : 200ms,
                        [this](const kafka::Fetched& fetched) { Handle(fetched); });
    turns_.OnPolled(waited, fetch_size_.WasFull(traffic));
    EndRoundIfOver();
    if (fetch_size_.Observe(traffic) || consumer_->reconnected()) ReplaceConsumer(nullptr);
  }
  ReplaceConsumer(nullptr);
}

void TopicReader::TakeOrders() {
  for (auto& [id, order] : mailbox_.Take()) {
    if (!order.from) {
      if (cursors_.contains(id)) cursors_[id].next = Cursor::Next::kStop;
      continue;
    }
    // A consumer would hold what it knows of the old topic against the new one.
    const std::string old_id = std::exchange(consumed_ids_[id.source], order.source_id);
    if (!old_id.empty() && old_id != order.source_id) ReplaceConsumer(nullptr);
    const Position from = *order.from;
    Cursor& cursor = cursors_[id] = {.order = std::move(order), .position = from};
    cursor.Restart();
    if (const auto lost = truncated_.find(id);
        lost != truncated_.end() && lost->second.at == from) {
      Fail(cursor, Cause::kSourceReplaced, lost->second.reason);
    }
  }
}

void TopicReader::MoveCursors() {
  if (!consumer_ && !cursors_.empty()) {
    auto consumer = kafka::Consumer::Create(options_.kafka, fetch_size_.bytes());
    const std::string error(consumer.status().message());
    if (consumer.ok()) ReplaceConsumer(*std::move(consumer));
    for (Cursor& cursor : cursors_ | std::views::values) {
      if (cursor.next == Cursor::Next::kStop) continue;
      cursor.Restart();
      if (!consumer_) Fail(cursor, Cause::kUnreadable, error);
    }
  }
  for (auto& [id, cursor] : cursors_) {
    const bool stops = cursor.next == Cursor::Next::kStop || cursor.rests();
    if (consumer_ && stops) consumer_->Stop(id.source, id.number);
    if (cursor.next != Cursor::Next::kRestart) continue;
    consumer_->Start(id.source, id.number,
                     cursor.check ? cursor.check->from() : cursor.position.offset);
    cursor.next = Cursor::Next::kReadOn;
  }
  std::erase_if(cursors_,
                [](const auto& entry) { return entry.second.next == Cursor::Next::kStop; });
}

void TopicReader::EndRoundIfOver() {
  auto cursors = cursors_ | std::views::values;
  if (!turns_.calm() && !std::ranges::all_of(cursors, &Cursor::rests)) return;
  turns_ = Turns(Clock::now());
  for (Cursor& cursor : cursors) {
    if (cursor.rests()) cursor.Restart();
  }
}

void TopicReader::ReplaceConsumer(std::unique_ptr<kafka::Consumer> consumer) {
  // The old one is destroyed after the lock is released, since that can take a while.
  const std::scoped_lock lock(consumer_mutex_);
  consumer_.swap(consumer);
}

void TopicReader::Handle(kafka::Fetched fetched) {
  const auto entry =
      cursors_.find({.source = std::string(fetched.topic), .number = fetched.partition});
  if (entry == cursors_.end() || consumer_->reconnected()) return;
  Cursor& cursor = entry->second;
  const auto reads_on = [&] { return cursor.next == Cursor::Next::kReadOn; };
  if (!reads_on()) return;
  const bool nothing_new = fetched.records.empty() && fetched.then == Then::kEnd &&
                           fetched.end_offset <= cursor.position.offset;
  if (nothing_new && cursor.delivered_any && !cursor.check) return;
  if (!IsSameTopic(cursor.order)) {
    return Fail(cursor, Cause::kUnreadable, "the topic has been deleted, and perhaps re-created");
  }
  if (cursor.check) Check(cursor, fetched);
  if (reads_on() && !cursor.check) HandRecords(cursor, fetched);
  if (!reads_on()) return;

  if (fetched.then == Then::kEnd && cursor.check) {
    HandleOutOfRange(cursor, "the log's committed records end before this offset");
  }
  if (fetched.then == Then::kOutOfRange) HandleOutOfRange(cursor, fetched.error);
  if (fetched.then == Then::kTruncated) {
    FailTruncated(cursor, "the broker cut the log back below this offset");
  }
  if (fetched.then == Then::kError) Fail(cursor, Cause::kUnreadable, Printable(fetched.error));

  const bool has_rivals = cursors_.size() > 1;
  if (reads_on() && has_rivals &&
      turns_.Charge(entry->first, fetched.then == Then::kEnd, Clock::now())) {
    cursor.next = Cursor::Next::kRest;
  }
}

void TopicReader::Check(Cursor& cursor, kafka::Fetched& fetched) {
  switch (cursor.check->Read(fetched)) {
    case LogCheck::Verdict::kReadOn:
      break;
    case LogCheck::Verdict::kLookFurtherBack:
      cursor.next = Cursor::Next::kRestart;
      break;
    case LogCheck::Verdict::kSameLog:
      cursor.check.reset();
      break;
    case LogCheck::Verdict::kOtherLog:
      FailTruncated(
          cursor, "the log was cut back below this offset and has grown again with other records");
      break;
  }
}

void TopicReader::HandRecords(Cursor& cursor, const kafka::Fetched& fetched) {
  const Position from = cursor.position;
  int64_t to = from.offset;
  for (const Record& record : fetched.records) {
    if (record.position.offset < to) {
      return Fail(cursor, Cause::kUnreadable, "the broker sent records out of order");
    }
    to = record.position.offset + 1;
  }
  const bool at_end = fetched.then == Then::kEnd;
  // Transaction markers and aborted records at the end would otherwise be lag for ever.
  if (at_end) to = std::max(to, fetched.end_offset);
  if (to == from.offset && (!at_end || cursor.delivered_any)) return;
  Hand(cursor, {.from = from, .to = MarkRecords(from, fetched, to), .records = fetched.records});
}

void TopicReader::Hand(Cursor& cursor, Delivery delivery) {
  delivery.order = &cursor.order;
  cursor.position = delivery.to;
  cursor.delivered_any = true;
  if (!deliver_(delivery)) cursor.next = Cursor::Next::kStop;
}

void TopicReader::Fail(Cursor& cursor, Cause cause, std::string reason) {
  Hand(cursor,
       {.from = cursor.position,
        .to = cursor.position,
        .fault =
            Fault{.cause = cause, .offset = cursor.position.offset, .reason = std::move(reason)}});
}

bool TopicReader::IsSameTopic(const ReadOrder& order) {
  Identity& identity = identities_[order.partition.source];
  if (identity.id == order.source_id && Clock::now() - identity.asked_at < kIdentityLease) {
    return true;
  }
  while (!mailbox_.closed()) {
    const Instant asked_at = Clock::now();
    const absl::StatusOr<kafka::TopicInfo> topic = admin_.Describe(order.partition.source);
    if (absl::IsUnavailable(topic.status())) {
      std::this_thread::sleep_for(50ms);
      continue;
    }
    identity = {.id = topic.ok() ? topic->id : "", .asked_at = asked_at};
    break;
  }
  return identity.id == order.source_id && !mailbox_.closed();
}

void TopicReader::HandleOutOfRange(Cursor& cursor, std::string_view error) {
  const PartitionId& id = cursor.order.partition;
  const auto ask = [&](kafka::Admin::Offset which) -> std::optional<int64_t> {
    const auto offsets = admin_.Offsets(id.source, id.number + 1, which);
    return offsets.ok() ? offsets->back() : std::nullopt;
  };
  const Position at = cursor.position;
  const int64_t start = ask(kafka::Admin::Offset::kStart).value_or(0);
  const int64_t end = ask(kafka::Admin::Offset::kEnd).value_or(at.offset);
  if (at.offset > end) {
    return FailTruncated(
        cursor,
        absl::StrCat("the store's checkpoint is past the end of the log, which was at ", end));
  }
  if (at.offset >= start) {
    if (!cursor.check || cursor.check->from() >= start) {
      return Fail(cursor, Cause::kUnreadable, Printable(error));
    }
    // Retention has removed only what the store has.
    cursor.check->StartAt(start);
    cursor.next = Cursor::Next::kRestart;
    return;
  }

  const std::string what = absl::StrCat("offsets ", at.offset, " to ", start - 1,
                                        " were removed from the topic before the store had them");
  if (!options_.accept_gap) {
    return Fail(cursor, Cause::kGap,
                absl::StrCat(what, "; to go on without them, run with --accept-gap"));
  }
  LOG(WARNING) << Describe(id, SourceKind::kTopic) << ": " << what << "; going on without them";
  const TopicMark crossed{.gap = TopicMark::Of(at).gap + start - at.offset};
  Hand(cursor, {.from = at, .to = crossed.At(start)});
  if (cursor.next == Cursor::Next::kReadOn) cursor.Restart();
}

void TopicReader::FailTruncated(Cursor& cursor, std::string_view what) {
  const std::string reason =
      absl::StrCat(what, ", so the topic has lost records; ", HowToRebuild(options_.sink_version));
  truncated_[cursor.order.partition] = {.at = cursor.position, .reason = reason};
  Fail(cursor, Cause::kSourceReplaced, reason);
}

}  // namespace graphsink
