#include "decoders/consumer_decoding.h"

#include <algorithm>
#include <set>
#include <thread>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "decoders/consumer_messages.h"
#include "graphsink/v1/consumer.pb.h"
#include "rpc/calls.h"
#include "rpc/channel.h"
#include "rpc/messages.h"

namespace graphsink {
namespace {

using namespace std::chrono_literals;

constexpr Duration kStatusTimeout = 5s;
// A consumer that starts beside the sidecar needs a moment, which is not worth a line in the log.
constexpr Duration kStartGrace = 2s;
constexpr Backoff kOutageBackoff{.first = 5ms, .longest = 250ms};
// How often a call of one record must fail before it is taken for more than bad luck.
constexpr int kStrikes = 3;

class ConsumerDecoding final : public Decoding {
 public:
  explicit ConsumerDecoding(ConsumerOptions options)
      : options_(std::move(options)), channel_(rpc::Connect(options_.address)) {}

  std::unique_ptr<Decoder> NewDecoder() override;

  std::string Problem() override {
    const absl::Status status = Probe();
    return Clock::now() - created_ < kStartGrace ? "" : std::string(status.message());
  }

  void Cancel() override { calls_.Cancel(); }

  grpc::Status Consume(const v1::ConsumeRequest& request, v1::ConsumeResponse& response) {
    return calls_.Make(options_.timeout, [&](grpc::ClientContext& context) {
      return rpc::Ask(*channel_, "/graphsink.v1.Consumer/Consume", context, request, response);
    });
  }

  absl::Status AwaitUp(Instant deadline) {
    for (int failures = 1;; ++failures) {
      const absl::Status status = Probe();
      if (status.ok()) return absl::OkStatus();
      if (calls_.cancelled() || Clock::now() >= deadline)
        return absl::UnavailableError(status.message());
      std::this_thread::sleep_for(kOutageBackoff.After(failures));
    }
  }

  [[nodiscard]] bool publishes() const { return options_.publishes; }

 private:
  absl::Status Probe() {
    v1::ConsumerStatusResponse response;
    const grpc::Status status = calls_.Make(kStatusTimeout, [&](grpc::ClientContext& context) {
      return rpc::Ask(*channel_, "/graphsink.v1.Consumer/Status", context,
                      v1::ConsumerStatusRequest(), response);
    });
    if (status.ok()) return absl::OkStatus();
    grpc::experimental::ChannelResetConnectionBackoff(channel_.get());
    return rpc::ExplainStatus(status, "the consumer", options_.address, "Consumer.Status");
  }

  const ConsumerOptions options_;
  const Instant created_ = Clock::now();
  const std::shared_ptr<grpc::Channel> channel_;
  rpc::Calls calls_;
};

// The first records that can go in one call, and `most` at most.
std::span<const Record> NextCall(std::span<const Record> records, size_t most) {
  constexpr size_t kMostBytes = size_t{256} << 10;
  size_t bytes = 0;
  size_t count = 0;
  for (const Record& record : records.first(std::min(most, records.size()))) {
    if (bytes >= kMostBytes || record.value.size() > kMaxRecordBytes ||
        record.topic != records.front().topic || record.partition != records.front().partition) {
      break;
    }
    bytes += record.value.size() + record.key.value_or("").size();
    for (const Header& header : record.headers) bytes += header.name.size() + header.value.size();
    ++count;
  }
  return records.first(count);
}

absl::Status CallFailure(const grpc::Status& status) {
  const std::string detail = rpc::FromGrpc(status).ToString();
  switch (status.error_code()) {
    case grpc::StatusCode::DEADLINE_EXCEEDED:
      return absl::AbortedError("the consumer hangs on it for longer than --store-timeout");
    case grpc::StatusCode::UNAVAILABLE:
      return absl::AbortedError("the consumer goes down each time it is sent this record: " +
                                detail);
    default:
      return absl::InternalError("the consumer fails on it: " + detail);
  }
}

class ConsumerDecoder final : public Decoder {
 public:
  explicit ConsumerDecoder(ConsumerDecoding& consumer) : consumer_(consumer) {}

  absl::Status Decode(std::span<const Record> records, Chunk& chunk) override {
    // Finding it again would hang or kill the consumer at each step.
    int strikes = Recall(records) ? kStrikes : 0;
    size_t most = strikes > 0 ? 1 : records.size();
    while (!records.empty()) {
      const std::span<const Record> call = NextCall(records, most);
      if (call.empty()) return absl::InvalidArgumentError("the record is over the limit of 16 MiB");
      FillRequest(call, request_);
      const grpc::Status status = consumer_.Consume(request_, response_);
      if (status.ok()) {
        if (absl::Status added = AddResults(call, chunk); !added.ok()) return added;
        records = records.subspan(call.size());
        if (std::exchange(strikes, 0) >= kStrikes) most = records.size();
        continue;
      }
      if (absl::Status up = consumer_.AwaitUp(deadline_); !up.ok()) return up;
      const bool hung = status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED;
      const bool found = call.size() == 1 && (++strikes >= kStrikes || hung);
      if (found) Remember(call.front());
      if (found || Clock::now() >= deadline_) return CallFailure(status);
      // Halving would wait out a timeout at each step, and the reader's other partitions with it.
      most = hung ? 1 : (call.size() + 1) / 2;
    }
    return absl::OkStatus();
  }

  void GiveUpAt(Instant deadline) override { deadline_ = deadline; }

 private:
  using Place = std::tuple<std::string, int32_t, int64_t>;

  static Place PlaceOf(const Record& record) {
    return {std::string(record.topic), record.partition, record.position.offset};
  }

  void Remember(const Record& culprit) {
    // A push, which has a deadline, never comes again at its offset.
    if (deadline_ == kNever) culprits_.insert(PlaceOf(culprit));
  }

  // Whether the first is a culprit, which is then forgotten.
  bool Recall(std::span<const Record> records) {
    return !records.empty() && culprits_.erase(PlaceOf(records.front())) > 0;
  }

  absl::Status AddResults(std::span<const Record> records, Chunk& chunk) {
    if (response_.results_size() > std::ssize(records)) {
      return absl::InternalError("the consumer gives more results than it was sent records");
    }
    for (int i = 0; i < std::ssize(records); ++i) {
      if (i >= response_.results_size()) {
        return absl::InternalError("the consumer gives no result for it");
      }
      absl::Status status =
          AddResult(records[i], response_.results(i), consumer_.publishes(), parser_, chunk);
      if (!status.ok()) return status;
    }
    return absl::OkStatus();
  }

  ConsumerDecoding& consumer_;
  Instant deadline_ = kNever;
  // The records that a call of their own last failed on.
  std::set<Place> culprits_;
  DeltaParser parser_;
  v1::ConsumeRequest request_;
  v1::ConsumeResponse response_;
};

std::unique_ptr<Decoder> ConsumerDecoding::NewDecoder() {
  return std::make_unique<ConsumerDecoder>(*this);
}

}  // namespace

std::unique_ptr<Decoding> NewConsumerDecoding(ConsumerOptions options) {
  return std::make_unique<ConsumerDecoding>(std::move(options));
}

}  // namespace graphsink
