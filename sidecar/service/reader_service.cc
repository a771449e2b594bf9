#include <memory>

#include "graphsink/v1/reader.grpc.pb.h"
#include "rpc/channel.h"
#include "rpc/reader_messages.h"
#include "service/services.h"

namespace graphsink {
namespace {

// A store that is down, has no reader or refuses us must not look to our caller as if that were us.
grpc::Status PassOn(const absl::Status& status) {
  if (absl::IsUnavailable(status) || absl::IsUnimplemented(status) ||
      absl::IsDeadlineExceeded(status) || absl::IsUnauthenticated(status)) {
    return rpc::ToGrpc(absl::FailedPreconditionError(status.message()));
  }
  return rpc::ToGrpc(status);
}

class ReaderService final : public v1::GraphReader::Service {
 public:
  explicit ReaderService(GraphReader& reader) : reader_(reader) {}

  grpc::Status Get(grpc::ServerContext* /*context*/, const v1::GetRequest* request,
                   v1::GetResponse* response) override {
    const absl::StatusOr<Elements> found = reader_.Get(rpc::FromMessage(*request));
    if (found.ok()) rpc::FillElements(*found, *response);
    return PassOn(found.status());
  }

  grpc::Status Neighbors(grpc::ServerContext* /*context*/, const v1::NeighborsRequest* request,
                         v1::NeighborsResponse* response) override {
    const absl::StatusOr<NeighborsQuery> query = rpc::FromMessage(*request);
    if (!query.ok()) return rpc::ToGrpc(query.status());
    const absl::StatusOr<Neighborhood> found = reader_.Neighbors(*query);
    if (!found.ok()) return PassOn(found.status());
    rpc::FillElements(found->elements, *response);
    response->set_truncated(found->truncated);
    return grpc::Status::OK;
  }

  grpc::Status Scan(grpc::ServerContext* /*context*/, const v1::ScanRequest* request,
                    grpc::ServerWriter<v1::ScanResponse>* writer) override {
    v1::ScanResponse response;
    return PassOn(reader_.Scan(rpc::FromMessage(*request), [&](const Elements& page) {
      response.Clear();
      rpc::FillElements(page, response);
      return writer->Write(response) ? absl::OkStatus() : absl::CancelledError();
    }));
  }

 private:
  GraphReader& reader_;
};

}  // namespace

rpc::Service NewReaderService(GraphReader& reader) {
  return {.name = v1::GraphReader::service_full_name(),
          .handlers = std::make_shared<ReaderService>(reader)};
}

}  // namespace graphsink
