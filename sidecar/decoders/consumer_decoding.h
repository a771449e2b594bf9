#pragma once

#include <memory>

#include "pipeline/decoder.h"
#include "rpc/address.h"

namespace graphsink {

struct ConsumerOptions {
  rpc::Address address;
  // For one call.
  Duration timeout{};
  // Whether the store is a topic, and so takes messages.
  bool publishes = false;
};

// Decodes by calling a Consumer; see consumer.proto. Its decoders block while that is down.
std::unique_ptr<Decoding> NewConsumerDecoding(ConsumerOptions options);

}  // namespace graphsink
