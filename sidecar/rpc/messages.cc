#include "rpc/messages.h"

#include <grpcpp/impl/client_unary_call.h>
#include <grpcpp/impl/proto_utils.h>
#include <grpcpp/impl/rpc_method.h>

#include <string_view>

#include "absl/strings/str_cat.h"
#include "rpc/message_limits.h"

namespace graphsink::rpc {
namespace {

using google::protobuf::Message;
using grpc::internal::RpcMethod;

template <typename Request>
grpc::Status Call(grpc::Channel& channel, const char* method, grpc::ClientContext& context,
                  const Request& request, Message& answer) {
  grpc::ByteBuffer bytes;
  const grpc::Status status = grpc::internal::BlockingUnaryCall(
      &channel, RpcMethod(method, RpcMethod::NORMAL_RPC), &context, request, &bytes);
  return status.ok() ? ParseAnswer(bytes, answer) : status;
}

}  // namespace

absl::Status Parse(grpc::ByteBuffer& bytes, Message& message) {
  grpc::Slice whole;
  const bool present = bytes.TrySingleSlice(&whole).ok() || bytes.DumpToSingleSlice(&whole).ok();
  bytes.Clear();
  const std::string_view text(reinterpret_cast<const char*>(whole.begin()), whole.size());
  if (absl::Status count = CheckItemCount(text, *message.GetDescriptor()); !count.ok())
    return count;
  if (present && message.ParseFromString(text)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the message is not a valid ", message.GetTypeName()));
}

grpc::Status ParseAnswer(grpc::ByteBuffer& bytes, Message& answer) {
  const absl::Status status = Parse(bytes, answer);
  if (status.ok()) return grpc::Status::OK;
  return {grpc::INTERNAL, absl::StrCat("the answer cannot be read: ", status.message())};
}

grpc::Status Ask(grpc::Channel& channel, const char* method, grpc::ClientContext& context,
                 const grpc::ByteBuffer& request, Message& answer) {
  return Call(channel, method, context, request, answer);
}

grpc::Status Ask(grpc::Channel& channel, const char* method, grpc::ClientContext& context,
                 const Message& request, Message& answer) {
  return Call(channel, method, context, request, answer);
}

std::unique_ptr<AnswerStream> AskForStream(grpc::Channel& channel, const char* method,
                                           grpc::ClientContext& context, const Message& request) {
  return std::unique_ptr<AnswerStream>(
      grpc::internal::ClientReaderFactory<grpc::ByteBuffer>::Create(
          &channel, RpcMethod(method, RpcMethod::SERVER_STREAMING), &context, request));
}

}  // namespace graphsink::rpc
