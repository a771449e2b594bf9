#include "tools/show_status.h"

#include <google/protobuf/json/json.h>
#include <google/protobuf/util/time_util.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "graphsink/v1/sink.grpc.pb.h"
#include "tools/sink_calls.h"
#include "tools/status_table.h"

namespace graphsink {
namespace {

absl::Status Print(const v1::SinkStatusResponse& status, const StatusView& view) {
  std::string text;
  if (view.json) {
    // A watch gives one line for each status.
    absl::Status printed = google::protobuf::json::MessageToJsonString(
        status, &text,
        {.add_whitespace = !view.watch, .always_print_fields_with_no_presence = true});
    if (!printed.ok()) return printed;
    if (view.watch) text += '\n';
  } else {
    const bool terminal = isatty(STDOUT_FILENO) != 0;
    const bool color = terminal && secure_getenv("NO_COLOR") == nullptr;
    text = StatusTable(status, {.color = color, .progress = view.watch}, absl::Now());
    // Drawing over the last table, rather than clearing first, does not flicker.
    if (view.watch && terminal) {
      text = "\x1b[H" + absl::StrReplaceAll(text, {{"\n", "\x1b[K\n"}}) + "\x1b[J";
    } else if (view.watch) {
      text += '\n';
    }
  }
  std::cout << text << std::flush;
  return absl::OkStatus();
}

}  // namespace

absl::Status ShowStatus(const rpc::Address& address, const StatusView& view) {
  v1::Sink::Stub sink(rpc::Connect(address));
  // A watch has no deadline, so it too first learns that the sidecar answers.
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + kSinkAnswerTime);
  v1::SinkStatusResponse status;
  if (const grpc::Status result = sink.Status(&context, {}, &status); !result.ok()) {
    return ExplainSinkCall(result, address);
  }
  if (!view.watch) return Print(status, view);

  grpc::ClientContext watch_context;
  v1::WatchStatusRequest request;
  *request.mutable_interval() = google::protobuf::util::TimeUtil::NanosecondsToDuration(
      view.interval / std::chrono::nanoseconds(1));
  const auto stream = sink.WatchStatus(&watch_context, request);
  for (v1::WatchStatusResponse response; stream->Read(&response);) {
    if (absl::Status printed = Print(response.status(), view); !printed.ok()) return printed;
    if (!std::cout) return absl::OkStatus();
  }
  return ExplainSinkCall(stream->Finish(), address);
}

}  // namespace graphsink
