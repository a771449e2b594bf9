#pragma once

#include <string_view>

#include "absl/status/status.h"

namespace google::protobuf {
class Descriptor;
}

// What a peer may send in one message, be it a request or an answer.
namespace graphsink::rpc {

inline constexpr int kMostMessageBytes = 64 << 20;

// An item of a list can be one byte on the wire and a hundred once it is parsed, so items are
// counted first. A message of no more bytes than this needs no counting.
inline constexpr int kMostItems = 1'000'000;

// Whether `bytes` are a `type` at all is left to the parser.
absl::Status CheckItemCount(std::string_view bytes, const google::protobuf::Descriptor& type);

}  // namespace graphsink::rpc
