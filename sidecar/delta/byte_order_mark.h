#pragma once

#include <string_view>

#include "absl/strings/strip.h"

namespace graphsink {

// Some editors, and .NET's writers, put one before UTF-8 text.
inline std::string_view WithoutByteOrderMark(std::string_view text) {
  return absl::StripPrefix(text, "\xEF\xBB\xBF");
}

}  // namespace graphsink
