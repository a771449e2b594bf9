#include "stores/remote_store.h"

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "delta/printable.h"
#include "rpc/batch_codec.h"
#include "rpc/calls.h"
#include "rpc/channel.h"
#include "rpc/messages.h"
#include "rpc/store_messages.h"

namespace graphsink {
namespace {

constexpr Duration kStatusTimeout = std::chrono::seconds(5);

// A report goes into the sidecar's own status and metrics, and decides where reading starts.
absl::StatusOr<StoreReport> Checked(StoreReport report) {
  constexpr size_t kLongestName = 200;
  report.name = Printable(report.name, kLongestName);
  report.detail = Printable(report.detail);
  if (report.node_count < 0) report.node_count.reset();
  if (report.edge_count < 0) report.edge_count.reset();
  if (!report.serving) return report;
  std::map<CheckpointKey, Position> positions;
  for (const Checkpoint& checkpoint : report.checkpoints) {
    const Position first = positions.emplace(checkpoint.key, checkpoint.position).first->second;
    if (first == checkpoint.position) continue;
    return absl::DataLossError(absl::StrCat(
        "the store's Status lists two checkpoints under one key, of ",
        Quoted(checkpoint.source_name), "; make it keep only the one with the higher position"));
  }
  return report;
}

class RemoteStore final : public Store {
 public:
  RemoteStore(rpc::Address address, Duration timeout)
      : address_(std::move(address)), timeout_(timeout), channel_(rpc::Connect(address_)) {}

  absl::StatusOr<StoreReport> Status() override {
    v1::GraphStoreStatusResponse response;
    const grpc::Status status = WithContext(kStatusTimeout, [&](grpc::ClientContext& context) {
      return rpc::Ask(*channel_, "/graphsink.v1.GraphStore/Status", context,
                      v1::GraphStoreStatusRequest(), response);
    });
    if (status.ok()) {
      StoreReport report = rpc::FromMessage(response);
      report.disconnects = disconnects_;
      return Checked(std::move(report));
    }
    // The core has a backoff of its own, and gRPC's would only add to it.
    grpc::experimental::ChannelResetConnectionBackoff(channel_.get());
    return rpc::ExplainStatus(status, "the store", address_, "GraphStore.Status");
  }

  Call Prepare(const Batch& batch) override {
    const grpc::Slice bytes = rpc::EncodeBatch(batch);
    return [this, request = grpc::ByteBuffer(&bytes, 1)] { return Apply(request); };
  }

  void Cancel() override { calls_.Cancel(); }

 private:
  absl::StatusOr<RowIndexes> Apply(const grpc::ByteBuffer& request) {
    v1::ApplyDeltaResponse response;
    const grpc::Status status = WithContext(timeout_, [&](grpc::ClientContext& context) {
      return rpc::Ask(*channel_, "/graphsink.v1.GraphStore/ApplyDelta", context, request, response);
    });
    if (status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED) {
      return absl::DeadlineExceededError(
          absl::StrCat(status.error_message(), " (--store-timeout is ",
                       absl::FormatDuration(absl::FromChrono(timeout_)), ")"));
    }
    if (!status.ok()) return rpc::FromGrpc(status);
    return RowIndexes(response.stale_rows().begin(), response.stale_rows().end());
  }

  template <typename MakeCall>
  grpc::Status WithContext(Duration timeout, MakeCall call) {
    NoteConnection();
    grpc::Status status = calls_.Make(timeout, call);
    NoteConnection();
    return status;
  }

  // gRPC connects again without a word, but only for a call, so looking around each call sees it.
  void NoteConnection() {
    const std::scoped_lock lock(mutex_);
    const bool connected = channel_->GetState(/*try_to_connect=*/false) == GRPC_CHANNEL_READY;
    if (std::exchange(connected_, connected) && !connected) ++disconnects_;
  }

  const rpc::Address address_;
  const Duration timeout_;
  const std::shared_ptr<grpc::Channel> channel_;
  rpc::Calls calls_;

  std::mutex mutex_;
  bool connected_ = false;  // Guarded by mutex_.
  std::atomic<int64_t> disconnects_ = 0;
};

}  // namespace

std::unique_ptr<Store> NewRemoteStore(const rpc::Address& address, Duration timeout) {
  return std::make_unique<RemoteStore>(address, timeout);
}

}  // namespace graphsink
