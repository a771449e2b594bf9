#include "tools/tail.h"

#include <iostream>

#include "absl/strings/str_cat.h"
#include "core/status.h"
#include "delta/delta_json.h"
#include "delta/printable.h"
#include "graphsink/v1/sink.grpc.pb.h"
#include "rpc/reader_messages.h"
#include "tools/sink_calls.h"

namespace graphsink {
namespace {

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
  return ExplainSinkCall(stream->Finish(), address);
}

}  // namespace graphsink
