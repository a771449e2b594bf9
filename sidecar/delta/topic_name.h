#pragma once

#include <algorithm>
#include <string_view>

#include "absl/strings/ascii.h"

namespace graphsink {

// Kafka's rule, which mappings follow for every source.
inline bool IsTopicName(std::string_view name) {
  constexpr size_t kLongest = 249;
  return !name.empty() && name.size() <= kLongest && std::ranges::all_of(name, [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-';
  });
}

}  // namespace graphsink
