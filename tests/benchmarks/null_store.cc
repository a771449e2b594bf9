// A remote store that only answers, so that a benchmark measures the sidecar alone. It reads a
// batch's ranges, because a store must keep checkpoints, and skips its rows.

#include <google/protobuf/wire_format_lite.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/support/proto_buffer_reader.h>
#include <malloc.h>
#include <unistd.h>

#include <iostream>
#include <mutex>
#include <vector>

#include "graphsink/v1/store.grpc.pb.h"
#include "rpc/address.h"
#include "rpc/channel.h"
#include "rpc/store_messages.h"
#include "stores/checkpoint_table.h"

namespace graphsink::bench {
namespace {

using Wire = google::protobuf::internal::WireFormatLite;

std::vector<Range> ReadRanges(grpc::ByteBuffer request) {
  grpc::ProtoBufferReader bytes(&request);
  google::protobuf::io::CodedInputStream input(&bytes);
  std::vector<Range> ranges;
  while (const uint32_t tag = input.ReadTag()) {
    v1::Range range;
    if (Wire::GetTagFieldNumber(tag) != v1::ApplyDeltaRequest::kRangesFieldNumber) {
      if (!Wire::SkipField(&input, tag)) break;
    } else if (Wire::ReadMessage(&input, &range)) {
      ranges.push_back({.from = range.from_position(), .to = rpc::FromMessage(range.checkpoint())});
    }
  }
  return ranges;
}

class NullStore final
    : public v1::GraphStore::WithRawCallbackMethod_ApplyDelta<v1::GraphStore::Service> {
 public:
  grpc::ServerUnaryReactor* ApplyDelta(grpc::CallbackServerContext* context,
                                       const grpc::ByteBuffer* request,
                                       grpc::ByteBuffer* response) override {
    const std::vector<Range> ranges = ReadRanges(*request);
    std::unique_lock lock(mutex_);
    const absl::Status status = checkpoints_.Check(ranges);
    if (status.ok()) checkpoints_.Save(ranges);
    lock.unlock();
    const grpc::Slice empty;
    *response = grpc::ByteBuffer(&empty, 1);
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    reactor->Finish(rpc::ToGrpc(status));
    return reactor;
  }

  grpc::Status Status(grpc::ServerContext* /*context*/,
                      const v1::GraphStoreStatusRequest* /*request*/,
                      v1::GraphStoreStatusResponse* response) override {
    const std::scoped_lock lock(mutex_);
    *response = rpc::ToMessage(
        StoreReport{.serving = true, .checkpoints = checkpoints_.All(), .name = "null"});
    return grpc::Status::OK;
  }

 private:
  std::mutex mutex_;
  CheckpointTable checkpoints_;
};

}  // namespace
}  // namespace graphsink::bench

int main(int argc, char** argv) {
  // Otherwise most of this store's time goes on page faults, for each request's buffers.
  mallopt(M_TRIM_THRESHOLD, 32 << 20);  // NOLINT(concurrency-mt-unsafe): one thread so far.
  const auto address = graphsink::rpc::Address::Parse(argc == 2 ? argv[1] : "");
  graphsink::bench::NullStore store;
  // Not rpc::Server, which serves no callback methods.
  grpc::ServerBuilder builder;
  builder.SetMaxReceiveMessageSize(-1).RegisterService(&store);
  if (address.ok()) builder.AddListeningPort(address->Target(), grpc::InsecureServerCredentials());
  const auto server = address.ok() ? builder.BuildAndStart() : nullptr;
  if (!server) {
    std::cerr << "usage: null-store ADDRESS, which must be free\n";
    return 2;
  }
  pause();
}
