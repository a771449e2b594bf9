#include "tools/control.h"

#include <google/protobuf/util/time_util.h>

#include <thread>

#include "absl/strings/str_cat.h"
#include "delta/delta_json.h"
#include "delta/printable.h"
#include "graphsink/v1/sink.grpc.pb.h"
#include "rpc/calls.h"
#include "tools/sink_calls.h"

namespace graphsink {
namespace {

using namespace std::chrono_literals;

void Fill(const PartitionId& partition, int64_t offset, v1::RecordPosition& record) {
  record.set_topic(partition.source);
  record.set_partition(partition.number);
  record.set_offset(offset);
}

}  // namespace

absl::Status AskToWait(const rpc::Address& address, const WaitGoal& goal) {
  v1::WaitRequest request;
  if (goal.offset) Fill(goal.partition, *goal.offset, *request.mutable_record());
  if (!goal.node_id.empty()) request.mutable_element()->set_node_id(goal.node_id);
  if (!goal.edge_id.empty()) request.mutable_element()->mutable_edge()->set_id(goal.edge_id);
  if (request.has_element()) request.mutable_element()->set_version(goal.version);

  v1::Sink::Stub sink(rpc::Connect(address));
  const Instant deadline = Clock::now() + goal.timeout;
  while (true) {
    const Duration left = deadline - Clock::now();
    *request.mutable_timeout() =
        google::protobuf::util::TimeUtil::NanosecondsToDuration(left / 1ns);
    v1::WaitResponse response;
    const grpc::Status status = rpc::Calls().Make(left + kSinkAnswerTime, [&](auto& context) {
      return sink.Wait(&context, request, &response);
    });
    // The sidecar's own account of a timeout says what is in the way.
    if (status.error_message().starts_with("timed out")) {
      return absl::DeadlineExceededError(status.error_message());
    }
    if (status.error_code() != grpc::StatusCode::UNAVAILABLE)
      return ExplainSinkCall(status, address);
    std::this_thread::sleep_for(50ms);
    if (Clock::now() >= deadline) return ExplainSinkCall(status, address);
  }
}

absl::StatusOr<std::string> AskToSkip(const rpc::Address& address, const PartitionId& partition,
                                      int64_t offset) {
  v1::SkipRequest request;
  Fill(partition, offset, *request.mutable_record());
  v1::SkipResponse response;
  const grpc::Status status = rpc::Calls().Make(kSinkAnswerTime, [&](auto& context) {
    return v1::Sink::Stub(rpc::Connect(address)).Skip(&context, request, &response);
  });
  if (!status.ok()) return ExplainSinkCall(status, address);
  const v1::Failure& failure = response.failure();
  return absl::StrCat("skipped offset ", offset,
                      failure.key().empty() ? "" : ", key " + Quoted(failure.key()), ": ",
                      Printable(failure.reason()),
                      "\nThat lasts until this sidecar stops. For every replica and replay, add "
                      "this to the config file (or to --skip):\n\nskip = [",
                      JsonString(response.setting()), "]\n");
}

absl::Status AskToPause(const rpc::Address& address, bool paused) {
  v1::Sink::Stub sink(rpc::Connect(address));
  v1::PauseResponse pause;
  v1::ResumeResponse resume;
  // A pause waits for a call to the store, which has a timeout of its own.
  return ExplainSinkCall(rpc::Calls().Make(paused ? 1h : kSinkAnswerTime,
                                           [&](auto& context) {
                                             return paused ? sink.Pause(&context, {}, &pause)
                                                           : sink.Resume(&context, {}, &resume);
                                           }),
                         address);
}

}  // namespace graphsink
