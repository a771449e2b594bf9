#include "core/record_name.h"

#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace graphsink {
namespace {

std::optional<RecordName> ParsePosition(std::string_view text, std::string_view topic_id) {
  // A file's name may have colons of its own.
  const std::vector<std::string_view> parts = absl::StrSplit(text, ':');
  RecordName name{.topic_id = std::string(topic_id)};
  if (parts.size() < 3 || !absl::SimpleAtoi(parts.end()[-2], &name.partition.number) ||
      !absl::SimpleAtoi(parts.back(), &name.offset)) {
    return std::nullopt;
  }
  name.partition.source = absl::StrJoin(parts.begin(), parts.end() - 2, ":");
  if (name.partition.source.empty() || name.partition.number < 0 || name.offset < 0) {
    return std::nullopt;
  }
  return name;
}

}  // namespace

std::optional<RecordName> RecordName::Parse(std::string_view text) {
  if (auto name = ParsePosition(text, "")) return name;
  const size_t at = text.find('@');
  if (at == std::string_view::npos) return std::nullopt;
  return ParsePosition(text.substr(0, at), text.substr(at + 1));
}

std::string RecordName::Text() const {
  return absl::StrCat(partition.source, ":", partition.number, ":", offset,
                      topic_id.empty() ? "" : "@", topic_id);
}

}  // namespace graphsink
