#include "service/status_message.h"

#include <google/protobuf/util/time_util.h>

#include "rpc/store_messages.h"

namespace graphsink {
namespace {

using namespace std::chrono_literals;
using google::protobuf::util::TimeUtil;

static_assert(Numbered<v1::SinkState>(SinkState::kWaitingForConsumer) == v1::SinkState_MAX);
static_assert(Numbered<v1::PartitionState>(PartitionState::kElsewhere) == v1::PartitionState_MAX);
static_assert(Numbered<v1::FailureCause>(Cause::kConsumerFailed) == v1::FailureCause_MAX);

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
  message.set_done(counts.done);
  message.set_skipped(counts.skipped);
  message.set_superseded(counts.superseded);
  message.set_dead_lettered(counts.dead_lettered);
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
  graphsink::Fill(*partition.hold, *message.mutable_failure());
  if (partition.kind != SourceKind::kTopic) {
    message.mutable_failure()->set_line(partition.hold->fault.offset + 1);
  }
}

void Fill(const StoreStatus& store, v1::StoreStatus& message) {
  FillProblem(store.problem, message);
  if (store.report) *message.mutable_report() = rpc::ToMessage(*store.report);
  message.set_calls(store.calls);
  message.set_retries(store.retries);
  message.set_rewinds(store.rewinds);
}

}  // namespace

void Fill(const Hold& hold, v1::Failure& message) {
  message.set_cause(Numbered<v1::FailureCause>(hold.fault.cause));
  message.set_offset(hold.fault.offset);
  message.set_key(hold.fault.key);
  message.set_reason(hold.fault.reason);
  message.set_blamed(hold.fault.blamed());
  *message.mutable_since() = TimestampOf(hold.since);
  message.set_attempts(hold.attempts);
}

v1::SinkStatusResponse ToMessage(const SinkStatus& status, const SinkIdentity& identity) {
  v1::SinkStatusResponse message;
  message.set_name(identity.name);
  message.set_version(identity.version);
  if (identity.always_uses_group || (status.store.report && status.store.report->shared)) {
    message.set_group(identity.group);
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
  message.mutable_store()->set_address(identity.store_address);
  Fill(status.store, *message.mutable_store());
  message.mutable_warnings()->Assign(status.warnings.begin(), status.warnings.end());
  *message.mutable_started() = TimestampOf(identity.started);
  message.set_ready(status.ready);
  if (!identity.consumer_address.empty()) {
    message.mutable_consumer()->set_address(identity.consumer_address);
    FillProblem(status.consumer_problem, *message.mutable_consumer());
  }
  return message;
}

}  // namespace graphsink
