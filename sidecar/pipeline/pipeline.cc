#include "pipeline/pipeline.h"

#include <algorithm>
#include <utility>

#include "delta/batch_builder.h"
#include "pipeline/fix_finder.h"

namespace graphsink {
namespace {

using namespace std::chrono_literals;

constexpr Duration kSurveyInterval = 1s;
// Enough to keep readers and the store busy at once, and little enough to stay in the cache.
constexpr size_t kSmallestBufferBytes = size_t{8} << 20;

// Some builds of libstdc++ overflow on a distant deadline, and then do not wait at all.
Instant NotTooFar(Instant deadline) { return std::min(deadline, Clock::now() + 1min); }

}  // namespace

Pipeline::Pipeline(PipelineOptions options, PipelineParts parts)
    : options_(std::move(options)),
      source_(parts.source),
      decoding_(parts.decoding),
      store_(parts.store),
      dead_letters_(parts.dead_letters),
      budget_(options_.max_buffer_bytes),
      core_(options_.sink) {}

Pipeline::~Pipeline() { Shutdown(); }

absl::StatusOr<Pipeline::Ending> Pipeline::Run() {
  surveyor_.Start([this] { return SurveySource(); });
  prober_.Start([this] { return ProbeStore(); });

  std::unique_lock lock(mutex_);
  const Ending ending = AwaitEnding(lock);
  core_.Close();
  Dispatch();
  changed_.wait_for(lock, options_.stop_grace, [&] { return core_.Drained(); });
  if (!core_.fatal().empty()) return absl::FailedPreconditionError(core_.fatal());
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
    if (stop_requested_ || !core_.fatal().empty()) return Ending::kStopped;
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
    for (auto& [offset, reply] : std::exchange(replies_, {})) {
      reply.set_value(absl::UnavailableError("the sidecar is stopping; send the request again"));
    }
    changed_.notify_all();
    planned_.notify_all();
  }
  feed_.Close();
  surveyor_.RequestStop();
  prober_.RequestStop();
  store_.Cancel();
  decoding_.Cancel();
  if (dead_letters_ != nullptr) dead_letters_->Cancel();
  budget_.Open();
  prober_.Join();
  source_.Stop();
  surveyor_.Join();
  for (std::thread& sender : senders_) sender.join();
}

Deliver Pipeline::NewDeliver() {
  const auto triage = std::make_shared<Triage>(decoding_.NewDecoder(), dead_letters_,
                                               options_.sink.dead_letter_limit);
  return [this, triage](const Delivery& delivery) { return Receive(delivery, *triage); };
}

Deliver Pipeline::NewSearchDeliver() {
  const auto finder = std::make_shared<FixFinder>(decoding_.NewDecoder());
  return [this, finder](const Delivery& delivery) {
    const Findings findings = finder->Read(delivery);
    const std::scoped_lock lock(mutex_);
    core_.OnFindings(findings, Clock::now());
    Dispatch(/*turns_may_have_moved=*/false);
    return !findings.failed && !core_.closed();
  };
}

bool Pipeline::Receive(const Delivery& delivery, Triage& triage) {
  for (Delivery rest = delivery;;) {
    auto chunk = std::make_unique<Chunk>();
    Arrival arrival = triage.Decode(rest, *chunk);
    const bool faulted = arrival.fault.has_value();
    rest.from = chunk->to;
    rest.records = rest.records.subspan(chunk->records.size());
    arrival.chunk = budget_.Admit(std::move(chunk));

    const std::scoped_lock lock(mutex_);
    core_.OnArrival(std::move(arrival), Clock::now());
    Dispatch(/*turns_may_have_moved=*/false);
    if (faulted || core_.closed()) return false;
    if (rest.records.empty()) return true;
  }
}

void Pipeline::OnAssignment(std::set<PartitionId> granted) {
  const std::scoped_lock lock(mutex_);
  if (halted_) return;
  core_.OnAssignment(std::move(granted), Clock::now());
  Dispatch();
}

Duration Pipeline::SurveySource() {
  std::vector<SourceState> sources = source_.Survey();
  for (SourceState& source : sources) source.rules = decoding_.Rules(source);
  std::string consumer_problem = decoding_.Problem();
  const std::scoped_lock lock(mutex_);
  if (!halted_) {
    core_.OnConsumerProblem(std::move(consumer_problem), Clock::now());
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
    const Instant called = Clock::now();
    const absl::StatusOr<RowIndexes> stale_rows = call();
    options_.on_call({.rows = builder.rows(),
                      .bytes = plan->WireBytes(),
                      .took = Clock::now() - called,
                      .code = stale_rows.status().code()});
    std::vector<Counts> counts;
    if (stale_rows.ok()) {
      counts = builder.Tally(*stale_rows);
      feed_.OnApplied(*plan, builder, *stale_rows);
    }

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
  feed_.OnRefused(work.refusals);
  Reply(work);
  for (ReadOrder& order : work.orders) source_.Read(std::move(order));
  if (work.probe) prober_.Poke();
  PlanBatches();
  // The usual change is a chunk, which moves no batch's turn.
  if (turns_may_have_moved) changed_.notify_all();
  const bool finished = options_.once && core_.outcome() != Coordinator::Outcome::kUnfinished;
  if (finished || !core_.fatal().empty()) ending_.notify_all();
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
