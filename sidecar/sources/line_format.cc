#include "sources/line_format.h"

#include <cstring>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "delta/json_walk.h"
#include "sources/line_reader.h"

namespace graphsink {

std::string_view LineContent(std::string_view line) {
  // A line that was cut must stay too long, whatever it is padded with.
  if (line.size() >= LineReader::kMaxLineBytes) return line;
  return absl::StripAsciiWhitespace(absl::StripPrefix(line, "\xEF\xBB\xBF"));
}

absl::Status CheckFirstLine(std::string_view line) {
  using namespace std::string_view_literals;
  for (const std::string_view start : {"\xFF\xFE"sv, "\xFE\xFF"sv, "{\0"sv, "\0{"sv}) {
    if (line.starts_with(start)) {
      return absl::InvalidArgumentError("the file is UTF-16; save it as UTF-8");
    }
  }
  if (line.starts_with("\x1F\x8B")) {
    return absl::InvalidArgumentError("the file is gzipped; unpack it, or pipe it through zcat");
  }
  if (line.find("}\r{") != std::string_view::npos) {
    return absl::InvalidArgumentError(
        "the file's lines end in a bare carriage return; save it with LF or CRLF");
  }
  return absl::OkStatus();
}

class LineParser::Impl {
 public:
  Record Parse(std::string_view content, TextArena& arena) {
    const Record bare{.needs_key = false, .value = content};
    constexpr std::string_view kValueName = R"("value")";
    if (content.size() >= LineReader::kMaxLineBytes ||
        memmem(content.data(), content.size(), kValueName.data(), kValueName.size()) == nullptr) {
      return bare;
    }
    // If the line is not valid, the decoder will say why.
    Record record{.needs_key = false};
    bool has_value = false;
    return Unwrap(content, arena, record, has_value) == simdjson::SUCCESS && has_value ? record
                                                                                       : bare;
  }

  bool IsWhole(std::string_view content) {
    simdjson::ondemand::document document;
    json::Value root;
    return Begin(content, document) == simdjson::SUCCESS &&
           document.get_value().get(root) == simdjson::SUCCESS &&
           json::Skip(root, 0) == simdjson::SUCCESS;
  }

 private:
  json::Error Begin(std::string_view content, simdjson::ondemand::document& document) {
    padded_.reserve(content.size() + simdjson::SIMDJSON_PADDING);
    padded_.assign(content);
    return parser_.iterate(padded_.data(), padded_.size(), padded_.capacity()).get(document);
  }

  json::Error Unwrap(std::string_view content, TextArena& arena, Record& record, bool& has_value) {
    simdjson::ondemand::document document;
    GRAPHSINK_JSON_TRY(Begin(content, document));
    GRAPHSINK_JSON_TRY(
        json::ForEachField(document.get_object(), [&](simdjson::ondemand::field& field) {
          std::string_view name;
          GRAPHSINK_JSON_TRY(field.unescaped_key().get(name));
          if (name == "kind") return simdjson::INCORRECT_TYPE;
          if (name != "key" && name != "value") return json::Skip(field.value(), 1);
          const bool is_key = name == "key";
          if (std::exchange(is_key ? record.needs_key : has_value, true)) {
            return simdjson::INCORRECT_TYPE;
          }
          std::optional<std::string_view> text;
          GRAPHSINK_JSON_TRY(ReadBytes(field.value(), document, text));
          if (text && is_key) record.key = arena.Copy(*text);
          if (text && !is_key) record.value = arena.Copy(*text);
          return simdjson::SUCCESS;
        }));
    return document.at_end() ? simdjson::SUCCESS : simdjson::TRAILING_CONTENT;
  }

  // A string's content, nothing for null, and the JSON text of anything else.
  static json::Error ReadBytes(json::Value& value, simdjson::ondemand::document& document,
                               std::optional<std::string_view>& text) {
    json::Type type{};
    GRAPHSINK_JSON_TRY(value.type().get(type));
    if (type == json::Type::string) return value.get_string().get(text.emplace());
    const std::string_view token = json::Token(value);
    // The limit on nesting is the value's own.
    GRAPHSINK_JSON_TRY(json::Skip(value, 0));
    if (type == json::Type::object || type == json::Type::array) {
      return json::TextSince(token.data(), document, text.emplace());
    }
    if (type != json::Type::null) text = token;
    return simdjson::SUCCESS;
  }

  simdjson::ondemand::parser parser_;
  std::string padded_;
};

LineParser::LineParser() : impl_(std::make_unique<Impl>()) {}
LineParser::~LineParser() = default;

Record LineParser::Parse(std::string_view content, TextArena& arena) {
  return impl_->Parse(content, arena);
}

bool LineParser::IsWhole(std::string_view content) { return impl_->IsWhole(content); }

}  // namespace graphsink
