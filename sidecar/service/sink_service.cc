#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <array>
#include <memory>
#include <thread>
#include <utility>

#include "graphsink/v1/sink.grpc.pb.h"
#include "rpc/store_messages.h"
#include "service/services.h"

namespace graphsink {
namespace {

using namespace std::chrono_literals;
using google::protobuf::util::TimeUtil;

// Our enums list the same values in the same order as the proto's, which begin with "unspecified".
template <typename Message, typename Ours>
constexpr Message Numbered(Ours value) {
  return static_cast<Message>(static_cast<int>(value) + 1);
}
static_assert(Numbered<v1::SinkState>(SinkState::kStopping) == v1::SinkState_MAX);
static_assert(Numbered<v1::PartitionState>(PartitionState::kElsewhere) == v1::PartitionState_MAX);
static_assert(Numbered<v1::FailureCause>(Cause::kUnreadable) == v1::FailureCause_MAX);

google::protobuf::Timestamp TimestampOf(Instant instant) {
  // Taken once, so that one instant always gives the same time.
  static const auto kWallAhead =
      std::chrono::system_clock::now().time_since_epoch() - Clock::now().time_since_epoch();
  return TimeUtil::MillisecondsToTimestamp((instant.time_since_epoch() + kWallAhead) / 1ms);
}

void Fill(const Counts& counts, v1::Counts& message) {
  message.set_applied(counts.applied);
  message.set_stale(counts.stale);
  message.set_passed_over(counts.passed_over);
}

void FillProblem(const Problem& problem, auto& message) {
  if (problem.text.empty()) return;
  message.set_problem(problem.text);
  *message.mutable_problem_since() = TimestampOf(problem.since);
}

void Fill(const PartitionStatus& partition, v1::PartitionStatus& message) {
  message.set_topic(partition.id.source);
  message.set_partition(partition.id.number);
  message.set_state(Numbered<v1::PartitionState>(partition.state));
  message.set_position(partition.position);
  message.set_end(partition.end);
  message.set_lag(partition.lag);
  message.set_lag_seconds(partition.lag_seconds);
  Fill(partition.counts, *message.mutable_counts());
  message.set_gap(partition.gap);
  if (!partition.hold) return;

  const Fault& fault = partition.hold->fault;
  v1::Failure& failure = *message.mutable_failure();
  failure.set_cause(Numbered<v1::FailureCause>(fault.cause));
  failure.set_offset(fault.offset);
  if (partition.kind != SourceKind::kTopic) failure.set_line(fault.offset + 1);
  failure.set_key(fault.key);
  failure.set_reason(fault.reason);
  failure.set_blamed(fault.blamed());
  *failure.mutable_since() = TimestampOf(partition.hold->since);
  failure.set_attempts(partition.hold->attempts);
}

void Fill(const StoreStatus& store, v1::StoreStatus& message) {
  FillProblem(store.problem, message);
  if (store.report) *message.mutable_report() = rpc::ToMessage(*store.report);
  message.set_calls(store.calls);
  message.set_retries(store.retries);
  message.set_rewinds(store.rewinds);
}

class SinkService final : public v1::Sink::Service {
 public:
  SinkService(SinkIdentity identity, std::function<SinkStatus()> status)
      : identity_(std::move(identity)), status_(std::move(status)) {}

  grpc::Status Status(grpc::ServerContext* /*context*/, const v1::SinkStatusRequest* /*request*/,
                      v1::SinkStatusResponse* response) override {
    *response = Report();
    return grpc::Status::OK;
  }

  grpc::Status WatchStatus(grpc::ServerContext* context, const v1::WatchStatusRequest* request,
                           grpc::ServerWriter<v1::WatchStatusResponse>* writer) override {
    constexpr auto kShortest = 100ms;
    constexpr int64_t kLongestSeconds = 86'400;
    Duration interval = 1s;
    if (request->has_interval()) {
      interval = 1s * std::clamp<int64_t>(request->interval().seconds(), 0, kLongestSeconds) +
                 1ns * request->interval().nanos();
    }
    v1::WatchStatusResponse response;
    while (!context->IsCancelled()) {
      const Instant next = Clock::now() + interval;
      *response.mutable_status() = Report();
      if (!writer->Write(response) || response.status().state() == v1::SINK_STATE_STOPPING) break;
      do {
        std::this_thread::sleep_for(kShortest);
      } while (Clock::now() < next && !context->IsCancelled());
    }
    return grpc::Status::OK;
  }

 private:
  [[nodiscard]] v1::SinkStatusResponse Report() const {
    const SinkStatus status = status_();
    v1::SinkStatusResponse message;
    message.set_name(identity_.name);
    message.set_version(identity_.version);
    if (identity_.always_uses_group || (status.store.report && status.store.report->shared)) {
      message.set_group(identity_.group);
    }
    message.set_state(Numbered<v1::SinkState>(status.state));
    message.set_rate(status.rate);
    message.set_lag(status.lag);
    message.set_lag_seconds(status.lag_seconds);
    Fill(status.counts, *message.mutable_counts());
    for (const SourceStatus& source : status.sources) {
      v1::SourceStatus& added = *message.add_sources();
      added.set_name(source.name);
      added.set_id(source.id);
      FillProblem(source.problem, added);
    }
    for (const PartitionStatus& partition : status.partitions) {
      Fill(partition, *message.add_partitions());
    }
    message.mutable_store()->set_address(identity_.store_address);
    Fill(status.store, *message.mutable_store());
    message.mutable_warnings()->Assign(status.warnings.begin(), status.warnings.end());
    *message.mutable_started() = TimestampOf(started_);
    return message;
  }

  const SinkIdentity identity_;
  const std::function<SinkStatus()> status_;
  const Instant started_ = Clock::now();
};

}  // namespace

rpc::Service NewSinkService(SinkIdentity identity, std::function<SinkStatus()> status) {
  return std::make_shared<SinkService>(std::move(identity), std::move(status));
}

}  // namespace graphsink
