#include "sources/line_format.h"

#include <cstring>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "delta/byte_order_mark.h"
#include "sources/line_reader.h"

namespace graphsink {

std::string_view LineContent(std::string_view line) {
  // A line that was cut must stay too long, whatever it is padded with.
  if (line.size() >= LineReader::kMaxLineBytes) return line;
  return absl::StripAsciiWhitespace(WithoutByteOrderMark(line));
}

absl::Status CheckFirstLine(std::string_view line) {
  using namespace std::string_view_literals;
  for (const std::string_view start : {"\xFF\xFE"sv, "\xFE\xFF"sv, "{\0"sv, "\0{"sv}) {
    if (line.starts_with(start)) {
      return absl::InvalidArgumentError("the file is UTF-16; save it as UTF-8");
    }
  }
  if (LineContent(line) == "{") {
    return absl::InvalidArgumentError(
        "the file is JSON spread over lines; write one object a line, as `jq -c .` does");
  }
  if (LineContent(line) == "[") {
    return absl::InvalidArgumentError(
        "the file is JSON spread over lines; write one object a line, as `jq -c '.[]'` does");
  }
  if (line.starts_with("\x1F\x8B")) {
    return absl::InvalidArgumentError("the file is gzipped; unpack it, or pipe it through zcat");
  }
  if (line.starts_with("\0\0"sv)) return absl::InvalidArgumentError("the file is not text");
  if (LineContent(line).contains('\r')) {
    return absl::InvalidArgumentError(
        "the file's lines end in a bare carriage return; save it with LF or CRLF");
  }
  return absl::OkStatus();
}

Record LineParser::Parse(std::string_view content, TextArena& arena) {
  const Record bare{.needs_key = false, .value = content};
  if (format_ == LineFormat::kEvents) return bare;
  constexpr std::string_view kValueName = R"("value")";
  if (content.size() >= LineReader::kMaxLineBytes ||
      memmem(content.data(), content.size(), kValueName.data(), kValueName.size()) == nullptr) {
    return bare;
  }
  Record record{.needs_key = false};
  bool has_value = false;
  bool is_wrapper = true;
  Begin(content);
  json_.ForEachField([&](std::string_view token) {
    const std::string_view name = json_.Content(token, /*kept=*/false);
    if (name == "key") {
      is_wrapper &= !std::exchange(record.needs_key, true);
      record.key = ReadBytes(arena);
    } else if (name == "value") {
      is_wrapper &= !std::exchange(has_value, true);
      record.value = ReadBytes(arena).value_or("");
    } else if (format_ == LineFormat::kRecords) {
      is_wrapper &= ReadContext(name, record, arena);
    } else {
      is_wrapper &= name != "kind";
      json_.Skip(1);
    }
  });
  json_.End();
  // If the line is not valid, the decoder will say why.
  return is_wrapper && has_value && json_.error() == JsonCursor::Error::kNone ? record : bare;
}

bool LineParser::ReadContext(std::string_view name, Record& record, TextArena& arena) {
  if (name == "headers" && json_.Peek() != 'n') return ReadHeaders(record, arena);
  const bool is_text = json_.Peek() == '"';
  const std::optional<std::string_view> bytes = ReadBytes(arena);
  if (!bytes) return true;
  if (name == "topic") return std::exchange(record.topic, *bytes).empty() && is_text;
  return name != "timestamp" || absl::SimpleAtoi(*bytes, &record.timestamp_ms);
}

bool LineParser::ReadHeaders(Record& record, TextArena& arena) {
  std::vector<Header>& headers = headers_.emplace_back();
  json_.ForEachField([&](std::string_view token) {
    const std::string_view name = arena.Copy(json_.Content(token));
    if (const auto value = ReadBytes(arena)) headers.push_back({.name = name, .value = *value});
  });
  return std::exchange(record.headers, headers).empty();
}

bool LineParser::IsWhole(std::string_view content) {
  Begin(content);
  json_.Skip(0);
  return content.starts_with('{') && json_.error() == JsonCursor::Error::kNone;
}

void LineParser::Begin(std::string_view content) {
  padded_.assign(content).append(JsonCursor::kPadding, ' ');
  json_.Begin(std::string_view(padded_).substr(0, content.size()));
}

std::optional<std::string_view> LineParser::ReadBytes(TextArena& arena) {
  const char first = json_.Peek();
  if (first == '"') return arena.Copy(json_.Content(json_.Token()));
  const char* start = json_.Here();
  // The limit on nesting is the value's own.
  json_.Skip(0);
  if (first == 'n') return std::nullopt;
  return arena.Copy(json_.TextFrom(start));
}

}  // namespace graphsink
