#include "stores/remote_reader.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "rpc/calls.h"
#include "rpc/channel.h"
#include "rpc/messages.h"
#include "rpc/reader_messages.h"
#include "stores/answer_checks.h"

namespace graphsink {
namespace {

// For an answer, or for a scan's next page.
constexpr std::chrono::seconds kTimeout(60);

// Cancels a stream whose peer has gone silent. A deadline would also end one that is merely long.
class Watchdog {
 public:
  explicit Watchdog(grpc::ClientContext& context)
      : thread_([this, &context](const std::stop_token& stop) {
          std::unique_lock lock(mutex_);
          while (!stop.stop_requested() && !fired_) {
            const uint64_t before = steps_;
            wake_.wait_for(lock, stop, kTimeout, [] { return false; });
            fired_ = !stop.stop_requested() && steps_ == before && steps_ % 2 == 1;
          }
          if (fired_) context.TryCancel();
        }) {}

  // Only time spent in `wait` counts.
  bool Watch(const std::function<bool()>& wait) {
    ++steps_;
    const bool result = wait();
    ++steps_;
    return result;
  }

  [[nodiscard]] bool fired() const { return fired_; }

 private:
  // Odd while waiting.
  std::atomic<uint64_t> steps_ = 0;
  std::atomic<bool> fired_ = false;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::jthread thread_;
};

class RemoteReader final : public GraphReader {
 public:
  RemoteReader(rpc::Address address, std::string peer, Answers answers)
      : address_(std::move(address)),
        peer_(std::move(peer)),
        checked_(answers == Answers::kChecked),
        channel_(rpc::Connect(address_)) {}

  absl::StatusOr<Elements> Get(const GetQuery& query) override {
    v1::GetResponse response;
    const grpc::Status status = calls_.Make(query.timeout, [&](grpc::ClientContext& context) {
      return rpc::Ask(*channel_, "/graphsink.v1.GraphReader/Get", context, rpc::ToMessage(query),
                      response);
    });
    if (!status.ok()) return Explain(status);
    Elements found = rpc::ElementsOf(response);
    absl::Status sense = Check(found);
    if (checked_) sense.Update(CheckAskedFor(found, query));
    if (!sense.ok()) return sense;
    return found;
  }

  absl::StatusOr<Neighborhood> Neighbors(const NeighborsQuery& query) override {
    v1::NeighborsResponse response;
    const grpc::Status status = calls_.Make(kTimeout, [&](grpc::ClientContext& context) {
      return rpc::Ask(*channel_, "/graphsink.v1.GraphReader/Neighbors", context,
                      rpc::ToMessage(query), response);
    });
    if (!status.ok()) return Explain(status);
    Neighborhood found{.elements = rpc::ElementsOf(response), .truncated = response.truncated()};
    if (absl::Status sense = Check(found.elements); !sense.ok()) return sense;
    return found;
  }

  absl::Status Scan(const ScanQuery& query, const PageHandler& handle) override {
    v1::ScanResponse response;
    ScanProgress progress;
    const auto take = [&](grpc::ByteBuffer& bytes) {
      if (const grpc::Status parsed = rpc::ParseAnswer(bytes, response); !parsed.ok()) {
        return Explain(parsed);
      }
      const Elements page = rpc::ElementsOf(response);
      absl::Status sense = Check(page);
      sense.Update(progress.Check(page));
      return sense.ok() ? handle(page) : sense;
    };
    absl::Status handled;
    const grpc::Status status =
        calls_.Make(std::chrono::years(1), [&](grpc::ClientContext& context) {
          Watchdog watchdog(context);
          std::unique_ptr<rpc::AnswerStream> pages;
          grpc::ByteBuffer page;
          const auto read = [&] {
            if (!pages) {
              pages = rpc::AskForStream(*channel_, "/graphsink.v1.GraphReader/Scan", context,
                                        rpc::ToMessage(query));
            }
            return pages->Read(&page);
          };
          while (handled.ok() && watchdog.Watch(read)) handled = take(page);
          if (!handled.ok()) context.TryCancel();
          grpc::Status ending = pages->Finish();
          return watchdog.fired() ? grpc::Status(grpc::DEADLINE_EXCEEDED, "") : ending;
        });
    return handled.ok() ? Explain(status) : handled;
  }

  void Cancel() override { calls_.Cancel(); }

 private:
  [[nodiscard]] absl::Status Check(const Elements& elements) const {
    return checked_ ? CheckWellFormed(elements) : absl::OkStatus();
  }

  [[nodiscard]] absl::Status Explain(const grpc::Status& status) const {
    return rpc::Explain(status, peer_, address_, "GraphReader, which queries and exports need");
  }

  const rpc::Address address_;
  const std::string peer_;
  const bool checked_;
  const std::shared_ptr<grpc::Channel> channel_;
  rpc::Calls calls_;
};

}  // namespace

std::unique_ptr<GraphReader> NewRemoteReader(const rpc::Address& address, std::string peer,
                                             Answers answers) {
  return std::make_unique<RemoteReader>(address, std::move(peer), answers);
}

}  // namespace graphsink
