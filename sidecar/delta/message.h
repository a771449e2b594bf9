#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "delta/delta.h"
#include "delta/record.h"
#include "delta/text_arena.h"

namespace graphsink {

// Any bytes that a consumer publishes onward. It owns no text.
struct Message {
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;
  std::vector<Header> headers;
};

// A message travels among the deltas, as one of kind kMessage, so that it is batched, bounded and
// retried as they are. Only a topic is ever given one.
Delta PackMessage(const Message& message, TextArena& arena);
Message UnpackMessage(const Delta& packed);

}  // namespace graphsink
