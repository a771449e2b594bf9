#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace graphsink {

// A place between two records of a partition.
struct Position {
  int64_t offset = 0;
  // What the source wants to remember about all that lies before. It is saved in checkpoints.
  int64_t mark = 0;

  bool operator==(const Position&) const = default;
};

struct Header {
  std::string_view name;
  std::string_view value;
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
  // Empty for a line of a file, or a push, that names none.
  std::string_view topic;
  int32_t partition = 0;
  // Kafka's are read only for a decoder that needs them.
  std::span<const Header> headers;
};

}  // namespace graphsink
