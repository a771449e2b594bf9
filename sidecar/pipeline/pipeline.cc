#include "pipeline/pipeline.h"

#include <algorithm>
#include <utility>

#include "delta/batch_builder.h"

namespace graphsink {
namespace {

using namespace std::chrono_literals;

constexpr Duration kSurveyInterval = 1s;
constexpr Duration kFreshStatusWait = 1s;
// Enough to keep readers and the store busy at once, and little enough to stay in the cache.
constexpr size_t kSmallestBufferBytes = size_t{8} << 20;

int64_t WallMs() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(since_epoch).count();
}

// Some builds of libstdc++ overflow on a distant deadline, and then do not wait at all.
Instant NotTooFar(Instant deadline) { return std::min(deadline, Clock::now() + 1min); }

}  // namespace

Pipeline::Pipeline(PipelineOptions options, Source& source, DecoderFactory new_decoder,
                   Store& store)
    : options_(std::move(options)),
      source_(source),
      new_decoder_(std::move(new_decoder)),
      store_(store),
      budget_(options_.max_buffer_bytes),
      core_(options_.sink) {}

Pipeline::~Pipeline() { Shutdown(); }

Pipeline::Ending Pipeline::Run() {
  surveyor_.Start([this] { return SurveySource(); });
  prober_.Start([this] { return ProbeStore(); });

  std::unique_lock lock(mutex_);
  const Ending ending = AwaitEnding(lock);
  core_.Close();
  Dispatch();
  changed_.wait_for(lock, options_.stop_grace, [&] { return core_.Drained(); });
  return ending;
}

Pipeline::Ending Pipeline::AwaitEnding(std::unique_lock<std::mutex>& lock) {
  const Instant started = Clock::now();
  while (true) {
    if (options_.once) {
      const Coordinator::Outcome outcome = core_.outcome();
      if (outcome == Coordinator::Outcome::kApplied) return Ending::kApplied;
      if (outcome == Coordinator::Outcome::kStuck) return Ending::kIncomplete;
    }
    if (stop_requested_) return Ending::kStopped;
    Instant idle_at = kNever;
    if (options_.idle_timeout) {
      idle_at = std::max(started, core_.last_progress()) + *options_.idle_timeout;
    }
    if (Clock::now() >= idle_at) {
      lock.unlock();
      const bool caught_up = FreshStatus().state == SinkState::kCaughtUp;
      lock.lock();
      if (core_.last_progress() >= idle_at) continue;
      return caught_up ? Ending::kApplied : Ending::kIncomplete;
    }
    ending_.wait_until(lock, NotTooFar(idle_at));
  }
}

void Pipeline::Shutdown() {
  {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(halted_, true)) return;
    core_.Close();
    if (source_started_) source_.Commit(core_.Committable());
    changed_.notify_all();
    planned_.notify_all();
  }
  surveyor_.RequestStop();
  prober_.RequestStop();
  store_.Cancel();
  budget_.Open();
  prober_.Join();
  source_.Stop();
  surveyor_.Join();
  for (std::thread& sender : senders_) sender.join();
}

void Pipeline::RequestStop() {
  const std::scoped_lock lock(mutex_);
  stop_requested_ = true;
  ending_.notify_all();
}

SinkStatus Pipeline::Status() {
  const std::scoped_lock lock(mutex_);
  return core_.Status(Clock::now(), WallMs());
}

SinkStatus Pipeline::FreshStatus() {
  const Instant asked = Clock::now();
  const Poller::Ticket survey = surveyor_.Poke();
  const Poller::Ticket probe = prober_.Poke();
  const bool surveyed = surveyor_.Await(survey, asked + kFreshStatusWait);
  const bool probed = prober_.Await(probe, asked + kFreshStatusWait);
  SinkStatus status = Status();
  // Only their answers could show that it is caught up.
  const bool caught_up = status.state == SinkState::kCaughtUp;
  if (!probed && status.store.problem.text.empty() && status.store.report) {
    status.store.problem = {.text = "the store is slow to answer", .since = asked};
    if (caught_up) status.state = SinkState::kWaitingForStore;
  } else if (!surveyed && caught_up) {
    status.state = SinkState::kWaitingForSource;
    for (SourceStatus& source : status.sources) {
      source.problem = {.text = "the source is slow to answer", .since = asked};
    }
  }
  return status;
}

Deliver Pipeline::NewDeliver() {
  return [this, decoder = std::shared_ptr(new_decoder_())](const Delivery& delivery) {
    return Receive(delivery, *decoder);
  };
}

bool Pipeline::Receive(const Delivery& delivery, Decoder& decoder) {
  Arrival arrival{.partition = delivery.order->partition,
                  .epoch = delivery.order->epoch,
                  .fault = delivery.fault};
  auto chunk = std::make_unique<Chunk>();
  chunk->from = delivery.from;
  chunk->to = delivery.to;
  if (const absl::Status error = decoder.Decode(delivery.records, *chunk); !error.ok()) {
    const Record& refused = delivery.records[chunk->records.size()];
    chunk->to = refused.position;
    arrival.fault = FaultOf(refused, error);
  }
  const bool read_on = !arrival.fault;
  arrival.chunk = budget_.Admit(std::move(chunk));

  const std::scoped_lock lock(mutex_);
  core_.OnArrival(std::move(arrival), Clock::now());
  Dispatch(/*turns_may_have_moved=*/false);
  return read_on && !core_.closed();
}

void Pipeline::OnAssignment(std::set<PartitionId> granted) {
  const std::scoped_lock lock(mutex_);
  if (halted_) return;
  core_.OnAssignment(std::move(granted), Clock::now());
  Dispatch();
}

Duration Pipeline::SurveySource() {
  const std::vector<SourceState> sources = source_.Survey();
  const std::scoped_lock lock(mutex_);
  if (!halted_) {
    core_.OnSurvey(sources, Clock::now());
    Dispatch();
  }
  return kSurveyInterval;
}

Duration Pipeline::ProbeStore() {
  std::unique_lock lock(mutex_);
  core_.BeginProbe();
  lock.unlock();
  absl::StatusOr<StoreReport> report = store_.Status();
  lock.lock();
  if (halted_) return {};
  core_.EndProbe(std::move(report), Clock::now());
  FitToStore();
  Dispatch();
  if (source_started_) source_.Commit(core_.Committable());
  return core_.ProbeInterval();
}

void Pipeline::FitToStore() {
  const std::optional<bool> shared = core_.store_shared();
  if (!shared) return;
  if (!std::exchange(source_started_, true)) source_.Start(*this, *shared);

  // One sender more than there are calls, to encode the next batch meanwhile.
  const size_t senders = core_.limits().calls + 1;
  while (senders_.size() < senders) senders_.emplace_back([this] { Send(); });
  // A decoded record takes up to four times what it adds to a batch.
  const size_t needed = std::max(kSmallestBufferBytes, 4 * core_.limits().bytes * (senders + 1));
  budget_.SetLimit(std::min(options_.max_buffer_bytes, needed));
}

void Pipeline::Send() {
  BatchBuilder builder;
  while (const std::shared_ptr<const Plan> plan = AwaitPlan()) {
    const Store::Call call = store_.Prepare(plan->Build(builder));
    if (!AwaitTurn(*plan)) continue;
    const absl::StatusOr<RowIndexes> stale_rows = call();
    std::vector<Counts> counts;
    if (stale_rows.ok()) counts = builder.Tally(*stale_rows);

    const std::scoped_lock lock(mutex_);
    core_.FinishCall(*plan, stale_rows.status(), counts, Clock::now());
    Dispatch();
  }
}

std::shared_ptr<const Plan> Pipeline::AwaitPlan() {
  std::unique_lock lock(mutex_);
  ++idle_senders_;
  Dispatch();
  while (!halted_ && plans_.empty()) {
    if (planned_.wait_until(lock, NotTooFar(wake_at_)) == std::cv_status::timeout) {
      core_.Tick(Clock::now());
      Dispatch();
    }
  }
  --idle_senders_;
  if (halted_) return nullptr;
  std::shared_ptr<const Plan> plan = std::move(plans_.front());
  plans_.pop_front();
  return plan;
}

bool Pipeline::AwaitTurn(const Plan& plan) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return halted_ || core_.TurnOf(plan) != Scheduler::Turn::kWait; });
  return !halted_ && core_.TurnOf(plan) == Scheduler::Turn::kCall;
}

void Pipeline::Dispatch(bool turns_may_have_moved) {
  Work work = core_.TakeWork();
  if (halted_) return;
  for (const Notice& notice : work.notices) options_.log(notice);
  for (ReadOrder& order : work.orders) source_.Read(std::move(order));
  if (work.probe) prober_.Poke();
  PlanBatches();
  // The usual change is a chunk, which moves no batch's turn.
  if (turns_may_have_moved) changed_.notify_all();
  if (options_.once && core_.outcome() != Coordinator::Outcome::kUnfinished) ending_.notify_all();
}

// Whoever has the lock plans, so that a sender is woken for a batch and not for each chunk.
void Pipeline::PlanBatches() {
  const Instant now = Clock::now();
  while (plans_.size() < idle_senders_) {
    std::shared_ptr<const Plan> plan = core_.NextPlan(now);
    if (!plan) break;
    plans_.push_back(std::move(plan));
    planned_.notify_one();
  }
  const Instant wake_at = core_.NextWake(now);
  if (wake_at < std::exchange(wake_at_, wake_at)) planned_.notify_all();
}

}  // namespace graphsink
