#include "tools/control.h"

#include <google/protobuf/util/time_util.h>

#include <iostream>
#include <thread>

#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "delta/delta_json.h"
#include "delta/printable.h"
#include "graphsink/v1/sink.grpc.pb.h"
#include "rpc/calls.h"
#include "rpc/channel.h"
#include "rpc/reader_messages.h"

namespace graphsink {
namespace {

using namespace std::chrono_literals;

constexpr Duration kAnswerTime = 10s;

absl::Status Explain(const grpc::Status& status, const rpc::Address& address) {
  return rpc::Explain(status, "the sidecar", address, "Sink; it may be a store");
}

void Fill(const PartitionId& partition, int64_t offset, v1::RecordPosition& record) {
  record.set_topic(partition.source);
  record.set_partition(partition.number);
  record.set_offset(offset);
}

absl::Status AppendLine(const v1::TailEvent& event, DeltaWriter& writer, std::string& lines) {
  const v1::RecordPosition& record = event.record();
  absl::StrAppend(&lines, R"({"topic":)", JsonString(record.topic()), R"(,"partition":)",
                  record.partition(), R"(,"offset":)", record.offset());
  if (event.has_refusal()) {
    const v1::Refusal& refusal = event.refusal();
    absl::StrAppend(&lines, R"(,"refused":)",
                    JsonString(NameOf(static_cast<Refusal::Action>(refusal.action() - 1))),
                    R"(,"key":)", JsonString(refusal.key()), R"(,"reason":)",
                    JsonString(refusal.reason()), "}\n");
    return absl::OkStatus();
  }
  Elements element;
  if (event.has_node()) {
    rpc::Add(event.node(), element);
  } else {
    rpc::Add(event.edge(), element);
  }
  const absl::StatusOr<std::string_view> applied = writer.AsElement(element.items().front());
  if (applied.ok()) absl::StrAppend(&lines, R"(,"applied":)", *applied, "}\n");
  return applied.status();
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
    const grpc::Status status = rpc::Calls().Make(
        left + kAnswerTime, [&](auto& context) { return sink.Wait(&context, request, &response); });
    // The sidecar's own account of a timeout says what is in the way.
    if (status.error_message().starts_with("timed out")) {
      return absl::DeadlineExceededError(status.error_message());
    }
    if (status.error_code() != grpc::StatusCode::UNAVAILABLE) return Explain(status, address);
    std::this_thread::sleep_for(50ms);
    if (Clock::now() >= deadline) return Explain(status, address);
  }
}

absl::StatusOr<std::string> AskToSkip(const rpc::Address& address, const PartitionId& partition,
                                      int64_t offset) {
  v1::SkipRequest request;
  Fill(partition, offset, *request.mutable_record());
  v1::SkipResponse response;
  const grpc::Status status = rpc::Calls().Make(kAnswerTime, [&](auto& context) {
    return v1::Sink::Stub(rpc::Connect(address)).Skip(&context, request, &response);
  });
  if (!status.ok()) return Explain(status, address);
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
  return Explain(rpc::Calls().Make(paused ? 1h : kAnswerTime,
                                   [&](auto& context) {
                                     return paused ? sink.Pause(&context, {}, &pause)
                                                   : sink.Resume(&context, {}, &resume);
                                   }),
                 address);
}

absl::Status PrintTail(const rpc::Address& address, bool refused_only) {
  v1::Sink::Stub sink(rpc::Connect(address));
  v1::TailRequest request;
  request.set_refused_only(refused_only);
  grpc::ClientContext context;
  const auto stream = sink.Tail(&context, request);
  v1::TailResponse response;
  if (stream->Read(&response))
    std::cerr << "graphsink: watching " << Printable(address.text) << '\n';
  DeltaWriter writer;
  while (stream->Read(&response)) {
    std::string lines;
    for (const v1::TailEvent& event : response.events()) {
      if (absl::Status status = AppendLine(event, writer, lines); !status.ok()) return status;
    }
    if (response.missed() > 0) absl::StrAppend(&lines, R"({"missed":)", response.missed(), "}\n");
    if (!(std::cout << lines << std::flush)) return absl::OkStatus();
  }
  return Explain(stream->Finish(), address);
}

}  // namespace graphsink
