#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "graphsink/v1/store.grpc.pb.h"
#include "rpc/batch_codec.h"
#include "rpc/channel.h"
#include "rpc/store_messages.h"
#include "service/services.h"

namespace graphsink {
namespace {

// The streamed form of a unary call lets us choose the message that the request is parsed into.
using Base = v1::GraphStore::WithStreamedUnaryMethod_ApplyDelta<v1::GraphStore::Service>;
using Stream = grpc::ServerUnaryStreamer<v1::ApplyDeltaRequest, v1::ApplyDeltaResponse>;

class StoreService final : public Base {
 public:
  explicit StoreService(Store& store) : store_(store) {}

  grpc::Status StreamedApplyDelta(grpc::ServerContext* /*context*/, Stream* stream) override {
    std::unique_ptr<Scratch> scratch = TakeScratch();
    if (!stream->Read(&scratch->request)) {
      return {grpc::StatusCode::INVALID_ARGUMENT, "the request is not an ApplyDeltaRequest"};
    }
    if (const absl::Status status = scratch->view.Read(scratch->request); !status.ok()) {
      return rpc::ToGrpc(status);
    }
    const absl::StatusOr<RowIndexes> stale = store_.Prepare(scratch->view.batch())();
    KeepScratch(std::move(scratch));
    if (!stale.ok()) return rpc::ToGrpc(stale.status());
    v1::ApplyDeltaResponse response;
    response.mutable_stale_rows()->Assign(stale->begin(), stale->end());
    stream->WriteLast(response, {});
    return grpc::Status::OK;
  }

  grpc::Status Status(grpc::ServerContext* /*context*/,
                      const v1::GraphStoreStatusRequest* /*request*/,
                      v1::GraphStoreStatusResponse* response) override {
    const absl::StatusOr<StoreReport> report = store_.Status();
    if (report.ok()) *response = rpc::ToMessage(*report);
    return rpc::ToGrpc(report.status());
  }

 private:
  // A reused request allocates no strings. Each keeps its largest size, so it is renewed at times.
  static constexpr int kMostUses = 200;
  struct Scratch {
    v1::ApplyDeltaRequest request;
    rpc::BatchView view;
    int uses = 0;
  };

  std::unique_ptr<Scratch> TakeScratch() {
    const std::scoped_lock lock(mutex_);
    if (spares_.empty()) return std::make_unique<Scratch>();
    std::unique_ptr<Scratch> scratch = std::move(spares_.back());
    spares_.pop_back();
    return scratch;
  }

  void KeepScratch(std::unique_ptr<Scratch> scratch) {
    if (++scratch->uses == kMostUses) return;
    const std::scoped_lock lock(mutex_);
    spares_.push_back(std::move(scratch));
  }

  Store& store_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Scratch>> spares_;  // Guarded by mutex_.
};

}  // namespace

rpc::Service NewStoreService(Store& store) {
  return {.name = v1::GraphStore::service_full_name(),
          .handlers = std::make_shared<StoreService>(store),
          .streamed_unary = {"ApplyDelta"}};
}

}  // namespace graphsink
