#pragma once

#include <optional>
#include <string>
#include <string_view>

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

// Reads a line as a record. An object with "value" and no "kind" is a record as a topic holds it:
// its value is JSON, JSON text in a string, or null, and its "key" is checked if it is given. Any
// other line is a bare value. One thread reuses one.
class LineParser {
 public:
  // The record points into `content` or `arena`.
  Record Parse(std::string_view content, TextArena& arena);

  // Whether `content` is a whole JSON object, and so not the start of a line being written.
  bool IsWhole(std::string_view content);

 private:
  void Begin(std::string_view content);
  // A string's content, nothing for null, and the JSON text of anything else.
  std::optional<std::string_view> ReadBytes(TextArena& arena);

  JsonCursor json_;
  std::string padded_;
};

}  // namespace graphsink
