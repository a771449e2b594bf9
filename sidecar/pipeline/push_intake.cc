#include "pipeline/push_intake.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace graphsink {
namespace {

constexpr size_t kMostBytes = size_t{16} << 20;
constexpr size_t kMostRecords = 100'000;
// What store.proto lets one record reach.
constexpr size_t kMostDeltaBytes = size_t{17} << 20;
// Each request under way takes a thread.
constexpr size_t kMostRequestsUnderWay = 256;
constexpr size_t kMostBytesUnderWay = size_t{64} << 20;
// A decoder keeps buffers as large as its largest record.
constexpr size_t kMostIdleDecoders = 8;
// So that events which expand past the limit are refused before they take much memory.
constexpr size_t kBytesAStep = size_t{16} << 10;

std::span<const Record> NextStep(std::span<const Record> records) {
  size_t count = 0;
  for (size_t bytes = 0; count < records.size() && bytes < kBytesAStep; ++count) {
    bytes += records[count].value.size();
  }
  return records.first(count);
}

absl::Status DecodeAll(std::span<const Record> records, Decoder& decoder, Chunk& chunk) {
  while (chunk.records.size() < records.size()) {
    absl::Status status = decoder.Decode(NextStep(records.subspan(chunk.records.size())), chunk);
    if (absl::IsUnavailable(status)) return status;
    if (!status.ok()) {
      // Only a broken rule is the sender's to fix.
      return {absl::IsInvalidArgument(status) ? status.code() : absl::StatusCode::kInternal,
              absl::StrCat("record ", chunk.records.size() + 1, ": ", Printable(status.message()))};
    }
    if (chunk.WireBytesBefore(chunk.records.size()) > kMostDeltaBytes) {
      return absl::OutOfRangeError("the request's deltas are over the limit of 17 MiB; split it");
    }
  }
  return absl::OkStatus();
}

}  // namespace

PushIntake::PushIntake(Pipeline& pipeline, Decoding& decoding, Duration timeout)
    : pipeline_(pipeline),
      decoding_(decoding),
      timeout_(timeout),
      next_offset_(absl::ToUnixMicros(absl::Now())) {}

absl::Status PushIntake::Off() {
  return absl::FailedPreconditionError("this sidecar takes no pushes; run it with --push");
}

absl::Status PushIntake::CheckCount(size_t records) {
  if (records <= kMostRecords) return absl::OkStatus();
  return absl::OutOfRangeError("the request is over the limit of 100,000 records; split it");
}

PushIntake::Ticket::~Ticket() {
  const std::scoped_lock lock(intake_.mutex_);
  intake_.requests_ -= entered_ ? 1 : 0;
  intake_.bytes_ -= bytes_;
}

absl::Status PushIntake::Ticket::GrowTo(size_t bytes) {
  if (bytes > kMostBytes) {
    return absl::OutOfRangeError("the request is over the limit of 16 MiB; split it");
  }
  if (entered_ && bytes <= bytes_) return absl::OkStatus();
  const std::scoped_lock lock(intake_.mutex_);
  if ((!entered_ && intake_.requests_ >= kMostRequestsUnderWay) ||
      intake_.bytes_ - bytes_ + bytes > kMostBytesUnderWay) {
    return absl::ResourceExhaustedError(kQueueFull);
  }
  intake_.requests_ += std::exchange(entered_, true) ? 0 : 1;
  intake_.bytes_ += bytes - std::exchange(bytes_, bytes);
  return absl::OkStatus();
}

absl::StatusOr<int64_t> PushIntake::Push(std::span<Record> records) {
  const Instant deadline = Clock::now() + timeout_;
  auto chunk = std::make_unique<Chunk>();
  if (absl::Status status = Decode(records, deadline, *chunk); !status.ok()) {
    // It never got a place in the queue, and so has no offset.
    const Refusal refusal{.action = Refusal::Action::kReturned,
                          .partition = {.source = std::string(kPushSource)},
                          .fault = {.offset = -1, .reason = std::string(status.message())}};
    pipeline_.feed().OnRefused({&refusal, 1});
    return status;
  }
  const auto deltas = std::ssize(chunk->deltas);
  // As one record, the request is never cut in two.
  const Fate fate = chunk->records.empty() ? Fate::kPassedOver : chunk->records.front().fate;
  chunk->records = {};
  chunk->EndRecord({}, 0, fate);
  if (absl::Status status = pipeline_.Push(std::move(chunk), deadline); !status.ok()) return status;
  return deltas;
}

absl::Status PushIntake::Decode(std::span<Record> records, Instant deadline, Chunk& chunk) {
  std::unique_lock lock(mutex_);
  int64_t offset = std::exchange(next_offset_, next_offset_ + std::ssize(records));
  std::unique_ptr<Decoder> decoder;
  if (!idle_decoders_.empty()) {
    decoder = std::move(idle_decoders_.back());
    idle_decoders_.pop_back();
  }
  lock.unlock();

  if (!decoder) decoder = decoding_.NewDecoder();
  decoder->GiveUpAt(deadline);
  const int64_t now_ms = absl::ToUnixMillis(absl::Now());
  for (Record& record : records) {
    record.position.offset = offset++;
    record.timestamp_ms = now_ms;
    record.needs_key = record.key.has_value();
  }
  absl::Status status = DecodeAll(records, *decoder, chunk);
  lock.lock();
  if (idle_decoders_.size() < kMostIdleDecoders) idle_decoders_.push_back(std::move(decoder));
  return status;
}

}  // namespace graphsink
