#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "core/coordinator.h"
#include "pipeline/budget.h"
#include "pipeline/decoder.h"
#include "pipeline/poller.h"
#include "pipeline/source.h"
#include "pipeline/store.h"

namespace graphsink {

struct PipelineOptions {
  SinkSettings sink;
  // The most memory for records that are read and not yet acknowledged.
  size_t max_buffer_bytes = size_t{64} << 20;
  // Stop when all that was there at the start is applied, or cannot be.
  bool once = false;
  // Stop when nothing has been applied for this long.
  std::optional<Duration> idle_timeout;
  // How long a stop waits for the store to take what has been read.
  Duration stop_grace = std::chrono::seconds(5);
  // Called with the pipeline's lock held.
  std::function<void(const Notice&)> log;
};

// Gives the core its threads: it carries events from a source and a store to the Coordinator, and
// the Coordinator's decisions back. The source and the store must outlive it.
class Pipeline final : private Intake {
 public:
  enum class Ending : uint8_t { kApplied, kIncomplete, kStopped };

  Pipeline(PipelineOptions options, Source& source, DecoderFactory new_decoder, Store& store);
  ~Pipeline() override;

  // Starts the threads, and returns when there is a reason to stop and the store has taken what
  // was read.
  Ending Run();

  // Commits, and ends the threads.
  void Shutdown();

  // Any thread may call these.
  void RequestStop();
  SinkStatus Status();
  // Asks the source and the store first, so that "caught up" is not a second old.
  SinkStatus FreshStatus();

 private:
  Deliver NewDeliver() override;
  void OnAssignment(std::set<PartitionId> granted) override;
  void OnEndsMoved() override { surveyor_.Poke(); }

  bool Receive(const Delivery& delivery, Decoder& decoder);
  Duration SurveySource();
  Duration ProbeStore();
  void Send();
  std::shared_ptr<const Plan> AwaitPlan();
  bool AwaitTurn(const Plan& plan);

  // These need mutex_. Dispatch follows every event.
  Ending AwaitEnding(std::unique_lock<std::mutex>& lock);
  void Dispatch(bool turns_may_have_moved = true);
  void PlanBatches();
  void FitToStore();

  const PipelineOptions options_;
  Source& source_;
  const DecoderFactory new_decoder_;
  Store& store_;
  Budget budget_;

  std::mutex mutex_;
  // Senders wait on planned_ for a batch, and on changed_ for its turn. Run waits on ending_.
  std::condition_variable planned_;
  std::condition_variable changed_;
  std::condition_variable ending_;
  // Guarded by mutex_.
  Coordinator core_;
  std::vector<std::thread> senders_;
  size_t idle_senders_ = 0;
  std::deque<std::shared_ptr<const Plan>> plans_;
  Instant wake_at_ = kNever;
  bool source_started_ = false;
  bool stop_requested_ = false;
  bool halted_ = false;

  Poller surveyor_;
  Poller prober_;
};

}  // namespace graphsink
