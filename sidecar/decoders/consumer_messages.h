#pragma once

#include <span>

#include "absl/status/status.h"
#include "delta/chunk.h"
#include "delta/delta_parser.h"
#include "graphsink/v1/consumer.pb.h"

// Between our types and the messages of consumer.proto.
namespace graphsink {

// The records share their topic and partition.
void FillRequest(std::span<const Record> records, v1::ConsumeRequest& request);

// Adds what the consumer made of a record to `chunk`. An error is as Decoder::Decode's, and leaves
// the chunk as it was.
absl::Status AddResult(const Record& record, const v1::ConsumeResult& result, bool publishes,
                       DeltaParser& parser, Chunk& chunk);

}  // namespace graphsink
