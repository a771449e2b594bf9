#include "rpc/guarded_service.h"

#include <google/protobuf/descriptor.h>
#include <grpc/byte_buffer.h>
#include <grpc/byte_buffer_reader.h>
#include <grpcpp/impl/rpc_service_method.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/method_handler.h>

#include <atomic>
#include <deque>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "rpc/channel.h"
#include "rpc/message_limits.h"

// gRPC's interceptors cannot refuse a call, and its metadata processors cannot see the peer. So
// this stands between gRPC and the handlers, with the same types that generated services use.
namespace graphsink::rpc {
namespace {

using google::protobuf::Descriptor;
using grpc::internal::MethodHandler;
using grpc::internal::RpcMethod;

// Each stream takes a thread.
constexpr int kMostStrangersStreams = 32;

// What a caller who is not admitted may do.
enum class Access : uint8_t { kNone, kCall, kFewStreams };

grpc::Status CheckRequest(grpc_byte_buffer* bytes, const Descriptor& type) {
  grpc_byte_buffer_reader reader;
  if (bytes == nullptr || grpc_byte_buffer_length(bytes) <= kMostItems ||
      grpc_byte_buffer_reader_init(&reader, bytes) == 0) {
    return grpc::Status::OK;
  }
  const grpc::Slice whole(grpc_byte_buffer_reader_readall(&reader), grpc::Slice::STEAL_REF);
  grpc_byte_buffer_reader_destroy(&reader);
  return ToGrpc(CheckItemCount({reinterpret_cast<const char*>(whole.begin()), whole.size()}, type));
}

class GuardedHandler final : public MethodHandler {
 public:
  // `request_type` is null if the handler reads its request itself.
  GuardedHandler(MethodHandler& inner, const Guard& guard, Access access,
                 const Descriptor* request_type)
      : inner_(inner), guard_(guard), access_(access), request_type_(request_type) {}

  // The request stays bytes until the caller is admitted.
  void* Deserialize(grpc_call* /*call*/, grpc_byte_buffer* bytes, grpc::Status* /*status*/,
                    void** /*handler_data*/) override {
    return bytes;
  }

  void RunHandler(const HandlerParameter& given) override {
    auto* bytes = static_cast<grpc_byte_buffer*>(given.request);
    const absl::Status verdict =
        access_ == Access::kCall ? absl::OkStatus() : guard_.Check(*given.server_context);
    const int stranger = verdict.ok() ? 0 : 1;
    const int strangers = strangers_ += stranger;
    const absl::Cleanup leave = [&] { strangers_ -= stranger; };
    if (!verdict.ok() && (access_ == Access::kNone || strangers > kMostStrangersStreams)) {
      grpc_byte_buffer_destroy(bytes);
      grpc::internal::ErrorMethodHandler<grpc::UNAUTHENTICATED>(std::string(verdict.message()))
          .RunHandler(given);
      return;
    }
    grpc::Status parsed;
    void* request = nullptr;
    if (request_type_ != nullptr) parsed = CheckRequest(bytes, *request_type_);
    if (!parsed.ok()) {
      grpc_byte_buffer_destroy(bytes);
    } else if (request_type_ != nullptr) {
      request = inner_.Deserialize(given.call->call(), bytes, &parsed, nullptr);
    }
    inner_.RunHandler({given.call, given.server_context, request, parsed, nullptr, nullptr});
  }

 private:
  MethodHandler& inner_;
  const Guard& guard_;
  const Access access_;
  const Descriptor* const request_type_;
  std::atomic<int> strangers_ = 0;
};

class GuardedService final : public grpc::Service {
 public:
  GuardedService(rpc::Service service, Guard guard)
      : service_(std::move(service)), guard_(std::move(guard)) {
    const auto* descriptor =
        google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(service_.name);
    CHECK(descriptor != nullptr && !service_.handlers->has_callback_methods()) << service_.name;
    for (int i = 0; i < descriptor->method_count(); ++i) Add(*descriptor->method(i));
  }

 private:
  void Add(const google::protobuf::MethodDescriptor& method) {
    const std::string name(method.name());
    auto type = method.server_streaming() ? RpcMethod::SERVER_STREAMING : RpcMethod::NORMAL_RPC;
    const bool reads = method.client_streaming() || service_.streamed_unary.contains(name);
    if (reads) type = RpcMethod::BIDI_STREAMING;
    MethodHandler* inner = (*service_.handlers.*&GuardedService::GetHandler)(method.index());
    Access access = Access::kNone;
    if (service_.open.contains(name))
      access = method.server_streaming() ? Access::kFewStreams : Access::kCall;
    AddMethod(new grpc::internal::RpcServiceMethod(
        paths_.emplace_back(absl::StrCat("/", service_.name, "/", name)).c_str(), type,
        new GuardedHandler(*inner, guard_, access, reads ? nullptr : method.input_type())));
  }

  const rpc::Service service_;
  const Guard guard_;
  // gRPC keeps pointers to them.
  std::deque<std::string> paths_;
};

}  // namespace

std::shared_ptr<grpc::Service> Guarded(Service service, const Guard& guard) {
  return std::make_shared<GuardedService>(std::move(service), guard);
}

}  // namespace graphsink::rpc
