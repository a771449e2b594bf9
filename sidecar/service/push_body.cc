#include "service/push_body.h"

#include <simdjson.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "pipeline/push_intake.h"
#include "sources/line_format.h"

namespace graphsink {
namespace {

using Values = std::vector<std::string_view>;

absl::Status NotJson(std::string_view why) {
  return absl::InvalidArgumentError(absl::StrCat("the body is not a JSON array: ", why));
}

// Each item is checked in full when it is decoded.
absl::StatusOr<Values> Items(std::string_view text) {
  simdjson::ondemand::parser parser;
  simdjson::ondemand::document document;
  simdjson::ondemand::array array;
  simdjson::error_code error =
      parser.iterate(text, text.size() + simdjson::SIMDJSON_PADDING).get(document);
  if (!error) error = document.get_array().get(array);
  if (error) return NotJson(simdjson::error_message(error));
  Values values;
  // On-Demand passes over more than an item's text when a string is followed by a colon.
  const char* read_to = text.data();
  const auto between = [&](const char* next) {
    return absl::StripAsciiWhitespace({read_to, next});
  };
  for (auto item : array) {
    std::string_view value;
    error = item.raw_json().get(value);
    if (error) return NotJson(simdjson::error_message(error));
    if (between(value.data()) != (values.empty() ? "[" : ",")) return NotJson("a comma is missing");
    values.push_back(value);
    read_to = value.data() + value.size();
    if (absl::Status count = PushIntake::CheckCount(values.size()); !count.ok()) return count;
  }
  if (!document.at_end()) return NotJson("there is more after it");
  if (!values.empty() && between(text.data() + text.size()) != "]") {
    return NotJson("a comma is missing");
  }
  return values;
}

absl::StatusOr<Values> Lines(std::string_view text) {
  const char line_end = text.contains('\n') ? '\n' : '\r';
  Values values;
  for (const std::string_view line : absl::StrSplit(text, line_end)) {
    if (!LineContent(line).empty()) values.push_back(LineContent(line));
    if (absl::Status count = PushIntake::CheckCount(values.size()); !count.ok()) return count;
  }
  return values;
}

}  // namespace

absl::StatusOr<Values> SplitPushBody(std::string& body) {
  body.reserve(body.size() + simdjson::SIMDJSON_PADDING);
  const std::string_view text = LineContent(body);
  if (text.empty()) return absl::InvalidArgumentError("the body is empty");
  if (text.substr(0, 4).contains('\0')) {
    return absl::InvalidArgumentError("the body is UTF-16, or is not text; send JSON in UTF-8");
  }
  if (text.starts_with('[')) return Items(text);
  // No line of an object that is spread over lines can be a whole one, if it is the first.
  const std::string_view first = text.substr(0, text.find_first_of("\r\n"));
  if (first.size() < text.size() && LineParser().IsWhole(LineContent(first))) return Lines(text);
  return Values{text};
}

}  // namespace graphsink
