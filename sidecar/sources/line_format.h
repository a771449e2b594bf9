#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "delta/json_cursor.h"
#include "delta/record.h"
#include "delta/text_arena.h"

namespace graphsink {

// A line without the byte-order mark, carriage return and spaces that an editor may have put around
// it. An empty result is no record.
std::string_view LineContent(std::string_view line);

// Refuses, by name, a file whose first line shows that it is not JSON Lines in UTF-8 at all.
absl::Status CheckFirstLine(std::string_view line);

// What a file's lines are. A wrapped record is an object whose "value" is JSON, JSON text in a
// string, or null, and which may have a "key", a "topic", "headers" and a "timestamp".
enum class LineFormat : uint8_t {
  // A wrapped record if it has "value" and no "kind", and otherwise a bare value.
  kDeltas,
  // Bare values, whatever fields they have.
  kEvents,
  // Wrapped records. Any other line is a bare value.
  kRecords,
};

// Reads a line as a record. One thread reuses one.
class LineParser {
 public:
  explicit LineParser(LineFormat format = LineFormat::kDeltas) : format_(format) {}

  // The record points into `content` or `arena`, and its headers are valid until Forget.
  Record Parse(std::string_view content, TextArena& arena);
  void Forget() { headers_.clear(); }

  // Whether `content` is a whole JSON object, and so not the start of a line being written.
  bool IsWhole(std::string_view content);

 private:
  void Begin(std::string_view content);
  // A string's content, nothing for null, and the JSON text of anything else.
  std::optional<std::string_view> ReadBytes(TextArena& arena);

  // Each returns false if the field is not of its type.
  bool ReadContext(std::string_view name, Record& record, TextArena& arena);
  bool ReadHeaders(Record& record, TextArena& arena);

  LineFormat format_;
  std::deque<std::vector<Header>> headers_;
  JsonCursor json_;
  std::string padded_;
};

}  // namespace graphsink
