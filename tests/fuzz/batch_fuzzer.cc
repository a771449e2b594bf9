// The input is an ApplyDeltaRequest in Protobuf's text format, as serve-store might be sent.

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include <map>
#include <set>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "fuzz/oracles.h"
#include "rpc/batch_codec.h"
#include "stores/memory_store.h"

namespace graphsink::fuzz {
namespace {

struct Silent final : google::protobuf::io::ErrorCollector {
  void RecordError(int /*line*/, int /*column*/, std::string_view /*message*/) override {}
};

std::string DescribeAll(const Batch& batch) {
  std::string text;
  for (const Range& range : batch.ranges) {
    absl::StrAppend(&text, range.to.key.source_id, " ", range.to.key.partition, " ", range.from,
                    "-", range.to.position.offset, "\n");
  }
  for (const Batch::Group& group : batch.groups) {
    for (const Delta* row : group) absl::StrAppend(&text, Describe(*row), "\n");
  }
  return text;
}

void CheckEncoding(const Batch& batch) {
  const grpc::Slice bytes = rpc::EncodeBatch(batch);
  v1::ApplyDeltaRequest request;
  CHECK(request.ParseFromArray(bytes.begin(), static_cast<int>(bytes.size())));
  rpc::BatchView view;
  CHECK_OK(view.Read(request));
  CHECK_EQ(DescribeAll(view.batch()), DescribeAll(batch));
}

// The contract's rules on a plain map.
std::set<std::string> Expected(const Batch& batch) {
  std::map<std::vector<std::string_view>, Delta> elements;
  const auto apply = [&](const Delta& delta) {
    std::vector key = {delta.id};
    if (!delta.is_node()) key = {delta.id, delta.shape, delta.from, delta.to};
    Delta& kept = elements.try_emplace(key, delta).first->second;
    if (kept.version < delta.version) kept = delta;
  };
  for (const Batch::Group& group : batch.groups) {
    for (const Delta* row : group) {
      apply(*row);
      if (row->is_node()) continue;
      for (const auto end : {row->from, row->to})
        apply({.id = end, .version = kPlaceholderVersion});
    }
  }
  std::set<std::string> described;
  for (auto& [key, element] : elements) {
    if (element.properties.empty()) element.properties = kNoProperties;
    described.insert(Describe(element));
  }
  return described;
}

void CheckApplying(const Batch& batch) {
  MemoryStore store;
  const bool applied = store.Prepare(batch)().ok();
  std::set<std::string> held;
  CHECK_OK(store.Scan({.include_deleted = true}, [&](const Elements& page) {
    for (const Delta& element : page.items()) CHECK(held.insert(Describe(element)).second);
    return absl::OkStatus();
  }));
  CHECK_EQ(absl::StrJoin(held, "\n"), applied ? absl::StrJoin(Expected(batch), "\n") : "");
}

void Fuzz(std::string_view text) {
  Silent silent;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&silent);
  v1::ApplyDeltaRequest request;
  // The text format allows strings that are not UTF-8, and the wire does not.
  if (!parser.ParseFromString(text, &request) ||
      !request.ParseFromString(request.SerializeAsString())) {
    return;
  }
  rpc::BatchView view;
  if (const absl::Status status = view.Read(request); !status.ok()) return CheckRefusal(status);
  CheckEncoding(view.batch());
  CheckApplying(view.batch());
}

}  // namespace
}  // namespace graphsink::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  graphsink::fuzz::Fuzz(graphsink::fuzz::TextOf(data, size));
  return 0;
}
