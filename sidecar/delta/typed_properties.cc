#include "delta/typed_properties.h"

#include <bit>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "delta/json_cursor.h"

namespace graphsink {
namespace {

void AppendTyped(JsonCursor& json, std::string& typed, bool in_array = false) {
  if (json.Peek() == '"') {
    const std::string_view text = json.Content(json.Token());
    absl::StrAppend(&typed, "string ", text.size(), " ", text);
  } else if (json.AtNumber()) {
    const std::string_view token = json.Token();
    json.NumberOf(token);
    double value = 0;
    const bool integer = token.find_first_of(".eE") == std::string_view::npos;
    if (integer || !absl::SimpleAtod(token, &value)) {
      absl::StrAppend(&typed, "number ", token);
    } else {
      absl::StrAppend(&typed, "number with the bits ", std::bit_cast<uint64_t>(value));
    }
  } else if (json.Peek() == '[' && !in_array) {
    json.ForEachItem([&] {
      AppendTyped(json, typed, /*in_array=*/true);
      typed.push_back(',');
    });
  } else {
    const char* start = json.Here();
    json.Skip(1);
    typed.append(json.TextFrom(start));
  }
}

// `visit` gets each name with its typed value. Returns whether the text is a JSON object.
template <typename Visit>
bool ForEachTyped(std::string_view json, Visit visit) {
  // `verify` comes here twice for each element, so nothing is allocated anew.
  thread_local JsonCursor cursor;
  thread_local std::string padded;
  thread_local std::string typed;
  padded.assign(json).append(JsonCursor::kPadding, ' ');
  cursor.Begin(std::string_view(padded).substr(0, json.size()));
  cursor.ForEachField([&](std::string_view token) {
    const std::string_view name = cursor.Content(token);
    typed.clear();
    AppendTyped(cursor, typed);
    visit(name, std::string_view(typed));
  });
  cursor.End();
  return cursor.error() == JsonCursor::Error::kNone;
}

}  // namespace

std::map<std::string, std::string> TypedProperties(std::string_view json) {
  std::map<std::string, std::string> properties;
  const bool is_object = ForEachTyped(json, [&](std::string_view name, std::string_view typed) {
    properties[std::string(name)] += typed;
  });
  if (!is_object) return {{"", "not a JSON object"}};
  return properties;
}

uint64_t StateHash(const Delta& delta) {
  // A sum is the same in any order.
  uint64_t sum = 0;
  const bool is_object = ForEachTyped(
      delta.properties,
      [&](std::string_view name, std::string_view typed) { sum += absl::HashOf(name, typed); });
  return absl::HashOf(delta.deleted, delta.shape, is_object, sum);
}

}  // namespace graphsink
