#include <algorithm>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "graphsink/v1/sink.grpc.pb.h"
#include "pipeline/wait.h"
#include "rpc/channel.h"
#include "rpc/messages.h"
#include "rpc/reader_messages.h"
#include "service/services.h"
#include "service/status_message.h"

namespace graphsink {
namespace {

using namespace std::chrono_literals;

// How soon a stream notices that its caller has gone.
constexpr auto kStreamStep = 100ms;
// So that a client with gRPC's default limit can read a response.
constexpr size_t kTailResponseBytes = size_t{1} << 20;

static_assert(Numbered<v1::RefusalAction>(Refusal::Action::kReturned) == v1::RefusalAction_MAX);

Duration DurationOf(const google::protobuf::Duration& duration) {
  constexpr int64_t kLongestSeconds = int64_t{365} * 86'400;
  return 1s * std::clamp<int64_t>(duration.seconds(), 0, kLongestSeconds) + 1ns * duration.nanos();
}

PartitionId PartitionOf(const v1::RecordPosition& record) {
  return {.source = record.topic(), .number = record.partition()};
}

v1::TailEvent& AddEvent(const PartitionId& partition, int64_t offset, v1::TailResponse& response) {
  v1::TailEvent& event = *response.add_events();
  event.mutable_record()->set_topic(partition.source);
  event.mutable_record()->set_partition(partition.number);
  event.mutable_record()->set_offset(offset);
  return event;
}

// Returns whether the watcher is still there.
bool Tell(const Feed::News& news, grpc::ServerWriter<v1::TailResponse>& writer) {
  v1::TailResponse response;
  size_t bytes = 0;
  const auto flush_if_full = [&](size_t added) {
    bytes += added;
    if (bytes < kTailResponseBytes) return true;
    bytes = 0;
    return writer.Write(std::exchange(response, {}));
  };
  for (const auto& page : news.pages) {
    if (page->refusal) {
      const Fault& fault = page->refusal->fault;
      v1::Refusal& refusal = *AddEvent(page->partition, fault.offset, response).mutable_refusal();
      refusal.set_action(Numbered<v1::RefusalAction>(page->refusal->action));
      refusal.set_key(fault.key);
      refusal.set_reason(fault.reason);
      if (!flush_if_full(refusal.ByteSizeLong() + page->partition.source.size())) return false;
    }
    for (size_t i = 0; i < page->offsets.size(); ++i) {
      const Delta& delta = page->applied.items()[i];
      v1::TailEvent& event = AddEvent(page->partition, page->offsets[i], response);
      if (delta.is_node()) {
        rpc::Fill(delta, *event.mutable_node());
      } else {
        rpc::Fill(delta, *event.mutable_edge());
      }
      if (!flush_if_full(delta.WireBytes() + page->partition.source.size())) return false;
    }
  }
  response.set_missed(news.missed);
  return (response.events().empty() && news.missed == 0) || writer.Write(response);
}

// Keys are graph data, and a reason may quote any part of a record.
void HideRecords(SinkStatus& status) {
  for (PartitionStatus& partition : status.partitions) {
    if (!partition.hold) continue;
    Fault& fault = partition.hold->fault;
    fault.key.clear();
    if (fault.about_record())
      fault.reason = "the key and the reason are shown only to a caller who may read the graph";
  }
}

// In this form the request is read only once the caller is admitted, and is checked as bytes.
using IngestCall = grpc::ServerUnaryStreamer<grpc::ByteBuffer, v1::IngestResponse>;

class SinkService final : public v1::Sink::Service {
 public:
  SinkService(SinkIdentity identity, Pipeline& pipeline, GraphReader& reader, PushIntake* pushes,
              rpc::Guard guard)
      : identity_(std::move(identity)),
        pipeline_(pipeline),
        reader_(reader),
        pushes_(pushes),
        guard_(std::move(guard)) {
    const auto* ingest =
        v1::IngestRequest::descriptor()->file()->service(0)->FindMethodByName("Ingest");
    MarkMethodStreamed(
        ingest->index(),
        new grpc::internal::StreamedUnaryHandler<grpc::ByteBuffer, v1::IngestResponse>(
            [this](grpc::ServerContext*, IngestCall* call) { return TakePush(call); }));
  }

  grpc::Status Status(grpc::ServerContext* context, const v1::SinkStatusRequest* /*request*/,
                      v1::SinkStatusResponse* response) override {
    *response = StatusFor(*context);
    return grpc::Status::OK;
  }

  grpc::Status WatchStatus(grpc::ServerContext* context, const v1::WatchStatusRequest* request,
                           grpc::ServerWriter<v1::WatchStatusResponse>* writer) override {
    const Duration interval = request->has_interval() ? DurationOf(request->interval()) : 1s;
    v1::WatchStatusResponse response;
    while (!context->IsCancelled()) {
      const Instant next = Clock::now() + interval;
      *response.mutable_status() = StatusFor(*context);
      if (!writer->Write(response) || response.status().state() == v1::SINK_STATE_STOPPING) break;
      do {
        std::this_thread::sleep_for(kStreamStep);
      } while (Clock::now() < next && !context->IsCancelled());
    }
    return grpc::Status::OK;
  }

  grpc::Status Wait(grpc::ServerContext* context, const v1::WaitRequest* request,
                    v1::WaitResponse* /*response*/) override {
    const Patience patience{
        .deadline = Clock::now() + (request->has_timeout() ? DurationOf(request->timeout()) : 1min),
        .cancelled = [context] { return context->IsCancelled(); }};
    if (request->has_record()) {
      return rpc::ToGrpc(WaitForRecord(pipeline_, PartitionOf(request->record()),
                                       request->record().offset(), patience));
    }
    if (!request->has_element()) return rpc::ToGrpc(WaitForEverything(pipeline_, patience));
    const v1::ElementVersion& element = request->element();
    if ((element.node_id().empty() && element.edge().id().empty()) || element.version() < 0) {
      return {grpc::StatusCode::INVALID_ARGUMENT, "give an element's id, and a version from 0"};
    }
    v1::GetRequest get;
    get.set_include_deleted(true);
    if (element.has_edge()) {
      *get.add_edges() = element.edge();
    } else {
      get.add_node_ids(element.node_id());
    }
    return rpc::ToGrpc(
        WaitForVersion(pipeline_, reader_, rpc::FromMessage(get), element.version(), patience));
  }

  grpc::Status Tail(grpc::ServerContext* context, const v1::TailRequest* request,
                    grpc::ServerWriter<v1::TailResponse>* writer) override {
    Feed::Watcher watcher(pipeline_.feed(), request->refused_only());
    for (bool open = writer->Write({}); open && !context->IsCancelled();) {
      const Feed::News news = watcher.Next(kStreamStep);
      open = Tell(news, *writer) && !news.closed;
    }
    return grpc::Status::OK;
  }

  grpc::Status TakePush(IngestCall* call) {
    if (pushes_ == nullptr) return rpc::ToGrpc(PushIntake::Off());
    grpc::ByteBuffer bytes;
    if (!call->Read(&bytes)) return {grpc::INVALID_ARGUMENT, "the request cannot be read"};
    PushIntake::Ticket ticket(*pushes_);
    v1::IngestRequest request;
    absl::Status admitted = ticket.GrowTo(bytes.Length());
    if (admitted.ok()) admitted = rpc::Parse(bytes, request);
    if (admitted.ok()) admitted = PushIntake::CheckCount(request.records_size());
    if (!admitted.ok()) return rpc::ToGrpc(admitted);
    std::vector<Record> records;
    std::vector<std::vector<Header>> headers(request.records_size());
    for (const v1::PushedRecord& pushed : request.records()) {
      std::vector<Header>& own = headers[records.size()];
      for (const v1::Header& header : pushed.headers()) {
        own.push_back({.name = header.name(), .value = header.value()});
      }
      Record& record = records.emplace_back(
          Record{.value = pushed.value(), .topic = pushed.topic(), .headers = own});
      if (pushed.has_key()) record.key = pushed.key();
    }
    const absl::StatusOr<int64_t> deltas = pushes_->Push(records);
    if (!deltas.ok()) return rpc::ToGrpc(deltas.status());
    v1::IngestResponse response;
    response.set_deltas(*deltas);
    call->Write(response, grpc::WriteOptions().set_last_message());
    return grpc::Status::OK;
  }

  grpc::Status Skip(grpc::ServerContext* /*context*/, const v1::SkipRequest* request,
                    v1::SkipResponse* response) override {
    PartitionId partition = PartitionOf(request->record());
    if (absl::Status known = Resolve(pipeline_.Status(), partition); !known.ok()) {
      return rpc::ToGrpc(known);
    }
    const auto skipped = pipeline_.Skip(partition, request->record().offset());
    if (!skipped.ok()) return rpc::ToGrpc(skipped.status());
    response->set_setting(skipped->first.Text());
    Fill(skipped->second, *response->mutable_failure());
    if (skipped->first.topic_id.empty())
      response->mutable_failure()->set_line(skipped->first.offset + 1);
    return grpc::Status::OK;
  }

  grpc::Status Pause(grpc::ServerContext* /*context*/, const v1::PauseRequest* /*request*/,
                     v1::PauseResponse* /*response*/) override {
    pipeline_.SetPaused(true);
    return grpc::Status::OK;
  }

  grpc::Status Resume(grpc::ServerContext* /*context*/, const v1::ResumeRequest* /*request*/,
                      v1::ResumeResponse* /*response*/) override {
    pipeline_.SetPaused(false);
    return grpc::Status::OK;
  }

 private:
  v1::SinkStatusResponse StatusFor(const grpc::ServerContext& call) {
    SinkStatus status = pipeline_.FreshStatus();
    if (!guard_.Check(call).ok()) HideRecords(status);
    return ToMessage(status, identity_);
  }

  const SinkIdentity identity_;
  Pipeline& pipeline_;
  GraphReader& reader_;
  PushIntake* const pushes_;
  const rpc::Guard guard_;
};

}  // namespace

rpc::Service NewSinkService(SinkIdentity identity, Pipeline& pipeline, GraphReader& reader,
                            PushIntake* pushes, rpc::Guard guard) {
  return {.name = v1::Sink::service_full_name(),
          .handlers = std::make_shared<SinkService>(std::move(identity), pipeline, reader, pushes,
                                                    std::move(guard)),
          .open = {"Status", "WatchStatus"},
          .streamed_unary = {"Ingest"}};
}

}  // namespace graphsink
