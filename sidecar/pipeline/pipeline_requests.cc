// What other threads ask of a running pipeline. pipeline.cc has its own threads.

#include <future>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pipeline/pipeline.h"

namespace graphsink {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFreshStatusWait = 1s;
// Readers keep the queue full while there is a backlog, so a push gets a moment to find room.
constexpr Duration kPushAdmissionWait = 1s;

int64_t WallMs() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(since_epoch).count();
}

}  // namespace

void Pipeline::RequestStop() {
  const std::scoped_lock lock(mutex_);
  stop_requested_ = true;
  ending_.notify_all();
}

SinkStatus Pipeline::Status() {
  const std::scoped_lock lock(mutex_);
  return core_.Status(Clock::now(), WallMs());
}

bool Pipeline::Ready() {
  const std::scoped_lock lock(mutex_);
  return core_.Ready();
}

bool Pipeline::Connected() {
  const std::scoped_lock lock(mutex_);
  return core_.Connected();
}

Pipeline::Answered Pipeline::Refresh(Instant deadline) {
  const Poller::Ticket survey = surveyor_.Poke();
  const Poller::Ticket probe = prober_.Poke();
  return {.source = surveyor_.Await(survey, deadline), .store = prober_.Await(probe, deadline)};
}

SinkStatus Pipeline::FreshStatus() {
  const Instant asked = Clock::now();
  const Answered answered = Refresh(asked + kFreshStatusWait);
  SinkStatus status = Status();
  // Only their answers could show that it is caught up.
  const bool caught_up = status.state == SinkState::kCaughtUp;
  if (!answered.store && status.store.problem.text.empty() && status.store.report) {
    status.store.problem = {.text = "the store is slow to answer", .since = asked};
    if (caught_up) status.state = SinkState::kWaitingForStore;
  } else if (!answered.source && caught_up) {
    status.state = SinkState::kWaitingForSource;
    for (SourceStatus& source : status.sources) {
      source.problem = {.text = "the source is slow to answer", .since = asked};
    }
  }
  return status;
}

void Pipeline::AwaitCall(int64_t calls_seen, Instant deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, deadline, [&] { return halted_ || core_.calls() != calls_seen; });
}

absl::Status Pipeline::Push(std::unique_ptr<Chunk> chunk, Instant deadline) {
  Chunk& own = *chunk;
  std::shared_ptr<const Chunk> admitted =
      budget_.Admit(std::move(chunk), std::min(deadline, Clock::now() + kPushAdmissionWait));
  if (!admitted) return absl::ResourceExhaustedError(kQueueFull);
  std::unique_lock lock(mutex_);
  if (core_.closed()) return absl::UnavailableError("the sidecar is stopping");
  const int64_t offset = core_.next_push();
  own.records.front().position = own.from = {.offset = offset};
  own.to = {.offset = offset + 1};
  std::future<absl::Status> reply = replies_[offset].get_future();
  core_.OnPush(std::move(admitted), Clock::now());
  Dispatch(/*turns_may_have_moved=*/false);
  lock.unlock();
  if (reply.wait_until(deadline) == std::future_status::ready) return reply.get();
  return absl::UnavailableError(absl::StrCat("the store has not taken the request yet (",
                                             Obstacle(Status()), "); send it again"));
}

void Pipeline::Reply(const Work& work) {
  for (const Refusal& refusal : work.refusals) {
    if (refusal.action != Refusal::Action::kReturned) continue;
    const auto code =
        refusal.fault.blamed() ? absl::StatusCode::kInvalidArgument : absl::StatusCode::kInternal;
    if (auto reply = replies_.extract(refusal.fault.offset)) {
      reply.mapped().set_value({code, refusal.fault.reason});
    }
  }
  while (!replies_.empty() && replies_.begin()->first < work.pushed_to) {
    replies_.extract(replies_.begin()).mapped().set_value(absl::OkStatus());
  }
}

absl::StatusOr<std::pair<RecordName, Hold>> Pipeline::Skip(const PartitionId& partition,
                                                           int64_t offset) {
  const std::scoped_lock lock(mutex_);
  auto skipped = core_.Skip(partition, offset, Clock::now());
  Dispatch();
  return skipped;
}

void Pipeline::SetPaused(bool paused) {
  std::unique_lock lock(mutex_);
  core_.SetPaused(paused, Clock::now());
  Dispatch();
  changed_.wait(lock, [&] { return halted_ || !core_.paused() || core_.idle(); });
}

}  // namespace graphsink
