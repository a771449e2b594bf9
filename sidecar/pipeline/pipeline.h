#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "core/coordinator.h"
#include "pipeline/budget.h"
#include "pipeline/decoder.h"
#include "pipeline/feed.h"
#include "pipeline/poller.h"
#include "pipeline/source.h"
#include "pipeline/store.h"
#include "pipeline/triage.h"

namespace graphsink {

inline constexpr std::string_view kQueueFull =
    "the queue is full; wait, and send the request again";

// One ApplyDelta that has ended.
struct CallSample {
  size_t rows = 0;
  size_t bytes = 0;
  Duration took{};
  absl::StatusCode code = absl::StatusCode::kOk;
};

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
  // Called on the senders' threads.
  std::function<void(const CallSample&)> on_call = [](const CallSample&) {};
};

// They must outlive their pipeline.
struct PipelineParts {
  Source& source;
  Decoding& decoding;
  Store& store;
  // Null if there is no dead-letter topic.
  DeadLetters* dead_letters = nullptr;
};

// Gives the core its threads: it carries events from a source and a store to the Coordinator, and
// the Coordinator's decisions back.
class Pipeline final : private Intake {
 public:
  enum class Ending : uint8_t { kApplied, kIncomplete, kStopped };

  struct Answered {
    bool source = false;
    bool store = false;
  };

  Pipeline(PipelineOptions options, PipelineParts parts);
  ~Pipeline() override;

  // Starts the threads, and returns when there is a reason to stop and the store has taken what
  // was read. An error says why it must not go on.
  absl::StatusOr<Ending> Run();

  // Commits, and ends the threads.
  void Shutdown();

  // Any thread may call these.
  void RequestStop();
  SinkStatus Status();
  bool Ready();
  // Whether the source and the store have answered, and the store is up.
  bool Connected();
  // Asks the source and the store first, so that "caught up" is not a second old.
  SinkStatus FreshStatus();
  // Both ask the source and the store, but only Refresh waits for their answers.
  Answered Refresh(Instant deadline);
  void Poke() {
    surveyor_.Poke();
    prober_.Poke();
  }
  // Returns once the status would count other store calls than these.
  void AwaitCall(int64_t calls_seen, Instant deadline);
  // Takes a chunk of one record, and returns once the store has it. See Sink.Ingest for the errors.
  absl::Status Push(std::unique_ptr<Chunk> chunk, Instant deadline);
  absl::StatusOr<std::pair<RecordName, Hold>> Skip(const PartitionId& partition, int64_t offset);
  // Pausing returns once no call is under way.
  void SetPaused(bool paused);
  Feed& feed() { return feed_; }

 private:
  Deliver NewDeliver() override;
  Deliver NewSearchDeliver() override;
  void OnAssignment(std::set<PartitionId> granted) override;
  void OnEndsMoved() override { surveyor_.Poke(); }

  bool Receive(const Delivery& delivery, Triage& triage);
  Duration SurveySource();
  Duration ProbeStore();
  void Send();
  std::shared_ptr<const Plan> AwaitPlan();
  bool AwaitTurn(const Plan& plan);

  // These need mutex_. Dispatch follows every event.
  Ending AwaitEnding(std::unique_lock<std::mutex>& lock);
  void Dispatch(bool turns_may_have_moved = true);
  void Reply(const Work& work);
  void PlanBatches();
  void FitToStore();

  const PipelineOptions options_;
  Source& source_;
  Decoding& decoding_;
  Store& store_;
  DeadLetters* const dead_letters_;
  Budget budget_;
  Feed feed_;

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
  // By the push's offset.
  std::map<int64_t, std::promise<absl::Status>> replies_;
  Instant wake_at_ = kNever;
  bool source_started_ = false;
  bool stop_requested_ = false;
  bool halted_ = false;

  Poller surveyor_;
  Poller prober_;
};

}  // namespace graphsink
