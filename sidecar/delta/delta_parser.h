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

  // Fills a new `delta`, which points into `value` and `arena`. Unless `value` is over the limit,
  // it must be a copy in an arena, for the padding. An error's message is the rule that it breaks.
  absl::Status Parse(std::string_view value, TextArena& arena, Delta& delta);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// Refuses a record whose key is missing or is not its element's, and names the right one.
absl::Status CheckKey(std::optional<std::string_view> key, const Delta& delta);

}  // namespace graphsink
