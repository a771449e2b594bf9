#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "delta/delta.h"
#include "delta/text_arena.h"

namespace graphsink {

inline constexpr size_t kMaxRecordBytes = size_t{16} << 20;

// Reads `ankka.graph-delta.v1` records and checks every rule of the format. One thread reuses one.
class DeltaParser {
 public:
  DeltaParser();
  ~DeltaParser();

  // Copies `value` into `arena`, which `delta` then points into. An error's message is the rule
  // that the value breaks.
  absl::Status Parse(std::string_view value, TextArena& arena, Delta& delta);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// Refuses a record whose key is missing or is not its element's, and names the right one.
absl::Status CheckKey(std::optional<std::string_view> key, const Delta& delta);

}  // namespace graphsink
