#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/sync_stream.h>

#include <memory>

#include "absl/status/status.h"

// Generated stubs parse whatever they are sent, and take an answer that cannot be parsed for a
// missing method or for the end of a stream. With these, it stays bytes until it has been checked.
// A `method` is a literal, such as "/graphsink.v1.GraphStore/Status".
namespace graphsink::rpc {

// Empties `bytes`. OUT_OF_RANGE past the limits, and INVALID_ARGUMENT if they are no such message.
absl::Status Parse(grpc::ByteBuffer& bytes, google::protobuf::Message& message);

// The same for a peer's answer, where neither is the caller's mistake.
grpc::Status ParseAnswer(grpc::ByteBuffer& bytes, google::protobuf::Message& answer);

// A unary call.
grpc::Status Ask(grpc::Channel& channel, const char* method, grpc::ClientContext& context,
                 const grpc::ByteBuffer& request, google::protobuf::Message& answer);
grpc::Status Ask(grpc::Channel& channel, const char* method, grpc::ClientContext& context,
                 const google::protobuf::Message& request, google::protobuf::Message& answer);

using AnswerStream = grpc::ClientReader<grpc::ByteBuffer>;

std::unique_ptr<AnswerStream> AskForStream(grpc::Channel& channel, const char* method,
                                           grpc::ClientContext& context,
                                           const google::protobuf::Message& request);

}  // namespace graphsink::rpc
