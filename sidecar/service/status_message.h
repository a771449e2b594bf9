#pragma once

#include "core/status.h"
#include "graphsink/v1/sink.pb.h"
#include "service/sink_identity.h"

// From our status types to the messages of sink.proto.
namespace graphsink {

// Our enums list the same values in the same order as the proto's, which begin with "unspecified".
template <typename Message, typename Ours>
constexpr Message Numbered(Ours value) {
  return static_cast<Message>(static_cast<int>(value) + 1);
}

v1::SinkStatusResponse ToMessage(const SinkStatus& status, const SinkIdentity& identity);

void Fill(const Hold& hold, v1::Failure& message);

}  // namespace graphsink
