#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace graphsink {

// A place between two records of a partition.
struct Position {
  int64_t offset = 0;
  // What the source wants to remember about all that lies before. It is saved in checkpoints.
  int64_t mark = 0;

  bool operator==(const Position&) const = default;
};

// A record as a source read it. It owns no text.
struct Record {
  // Just before the record.
  Position position;
  int64_t timestamp_ms = 0;
  std::optional<std::string_view> key;
  // False for a line of a file that says nothing about a key.
  bool needs_key = true;
  std::string_view value;
};

}  // namespace graphsink
