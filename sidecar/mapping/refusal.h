#pragma once

#include <stdexcept>

#include "absl/strings/str_cat.h"

namespace graphsink::mapping {

// Why a mapping or an event cannot be used. It never leaves this library: Mapping and Mapper turn
// it into INVALID_ARGUMENT.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Parts>
[[noreturn, gnu::cold]] void Refuse(const Parts&... parts) {
  throw Refusal(absl::StrCat(parts...));
}

// For a mistake in the mapping. The file's name goes before it.
template <typename... Parts>
[[noreturn, gnu::cold]] void RefuseAt(int line, const Parts&... parts) {
  Refuse(line, ": ", parts...);
}

}  // namespace graphsink::mapping
