#include "stores/rules_headers.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/saved_progress.h"

namespace graphsink {
namespace {

// Its value is a field a line. It is a stored format.
constexpr std::string_view kName = "graphsink-rules";

}  // namespace

void RulesHeaders::Read(std::span<const Record> records) {
  for (const Record& record : records) {
    for (const Header& header : record.headers) {
      if (header.name != kName) continue;
      const std::vector<std::string> fields =
          absl::StrSplit(header.value, absl::MaxSplits('\n', 2));
      if (fields.size() != 3) continue;
      const Checkpoint source{.key = {.sink_name = fields[0], .source_id = fields[2]},
                              .source_name = fields[1]};
      if (Note(source)) sources_.push_back(source);
    }
  }
}

std::vector<Header> RulesHeaders::For(std::span<const Range> ranges) {
  for (const Range& range : ranges) {
    if (HasRules(range.to.key.source_id)) Note(range.to);
  }
  std::vector<Header> headers;
  for (const auto& [key, value] : values_) {
    if (!ranges.empty() && key.first == ranges.front().to.key.sink_name) {
      headers.push_back({.name = kName, .value = value});
    }
  }
  return headers;
}

bool RulesHeaders::Note(const Checkpoint& source) {
  const CheckpointKey& key = source.key;
  // A sink's files all have the same rules, so the last stands for them all.
  const bool file = key.source_id.starts_with(kFileIdPrefix);
  const std::string value =
      absl::StrJoin(std::tuple(key.sink_name, source.source_name, key.source_id), "\n");
  return std::exchange(values_[{key.sink_name, file ? "" : source.source_name}], value) != value;
}

}  // namespace graphsink
