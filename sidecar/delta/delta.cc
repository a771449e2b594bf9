#include "delta/delta.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace graphsink {

std::string ElementKey(const Delta& delta) {
  return absl::StrCat(KeyPrefix(delta.element), delta.id);
}

std::vector<std::string_view> SplitLabels(std::string_view shape) {
  return absl::StrSplit(shape, kLabelSeparator, absl::SkipEmpty());
}

std::string JoinLabels(std::vector<std::string_view> labels) {
  std::ranges::sort(labels);
  labels.erase(std::ranges::unique(labels).begin(), labels.end());
  return absl::StrJoin(labels, std::string_view(&kLabelSeparator, 1));
}

bool IsIdentifier(std::string_view text) {
  return !text.empty() && !absl::ascii_isdigit(text.front()) &&
         std::ranges::all_of(text, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

}  // namespace graphsink
