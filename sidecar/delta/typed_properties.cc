#include "delta/typed_properties.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "delta/json_cursor.h"

namespace graphsink {
namespace {

std::string TypedValue(JsonCursor& json, bool in_array = false) {
  if (json.Peek() == '"') {
    const std::string_view text = json.Content(json.Token());
    return absl::StrCat("string ", text.size(), " ", text);
  }
  if (json.AtNumber()) {
    const std::string_view token = json.Token();
    json.NumberOf(token);
    double value = 0;
    const bool integer = token.find_first_of(".eE") == std::string_view::npos;
    if (integer || !absl::SimpleAtod(token, &value)) return absl::StrCat("number ", token);
    return absl::StrFormat("number %a", value);
  }
  if (json.Peek() == '[' && !in_array) {
    std::string items;
    json.ForEachItem([&] { absl::StrAppend(&items, TypedValue(json, /*in_array=*/true), ","); });
    return items;
  }
  const char* start = json.Here();
  json.Skip(1);
  return std::string(json.TextFrom(start));
}

}  // namespace

std::map<std::string, std::string> TypedProperties(std::string_view json) {
  const std::string padded = absl::StrCat(json, std::string(JsonCursor::kPadding, ' '));
  thread_local JsonCursor cursor;
  cursor.Begin(std::string_view(padded).substr(0, json.size()));
  std::map<std::string, std::string> properties;
  cursor.ForEachField([&](std::string_view name) {
    properties[std::string(cursor.Content(name))] += TypedValue(cursor);
  });
  cursor.End();
  if (cursor.error() != JsonCursor::Error::kNone) return {{"", "not a JSON object"}};
  return properties;
}

uint64_t StateHash(const Delta& delta) {
  return absl::HashOf(delta.deleted, delta.shape, TypedProperties(delta.properties));
}

}  // namespace graphsink
