#pragma once

#include <simdjson.h>

#include <cstddef>
#include <string_view>

#include "delta/number.h"

// simdjson's On-Demand parser checks only the values that it is asked for. These helpers read
// every value, so that a document which is walked with them is known to be valid.
namespace graphsink::json {

using Error = simdjson::error_code;
using Type = simdjson::ondemand::json_type;
using Value = simdjson::ondemand::value;

inline constexpr int kMaxDepth = 64;

// Keeps the parser's first error and stops. It is a macro because it returns from its caller.
#define GRAPHSINK_JSON_TRY(expression)                                       \
  do {                                                                       \
    if (const ::graphsink::json::Error error_ = (expression)) [[unlikely]] { \
      return error_;                                                         \
    }                                                                        \
  } while (false)

inline std::string_view TrimEnd(std::string_view text) {
  while (text.ends_with(' ') || text.ends_with('\n') || text.ends_with('\r') ||
         text.ends_with('\t')) {
    text.remove_suffix(1);
  }
  return text;
}

// A scalar as it is spelled in the document.
inline std::string_view Token(Value& value) { return TrimEnd(value.raw_json_token()); }

// Reads the strings of one document. Most documents have no escapes, and their strings are
// returned in place. Others are unescaped into the parser's buffer, until its next document.
class Strings {
 public:
  explicit Strings(std::string_view document)
      : document_(document), escapes_(document.find('\\') != std::string_view::npos) {}

  Error Read(Value& value, std::string_view& text) const {
    if (escapes_) {
      if (Token(value).find('\\') != std::string_view::npos) return value.get_string().get(text);
    }
    const std::string_view token = Token(value);
    text = std::string_view(token.data() + 1, token.size() - 2);
    return value.get_raw_json_string().error();
  }

  Error ReadName(simdjson::ondemand::field& field, std::string_view& name,
                 bool allow_lone_surrogate = false) const {
    name = field.escaped_key();
    if (!escapes_ || name.find('\\') == std::string_view::npos) return simdjson::SUCCESS;
    return field.unescaped_key(allow_lone_surrogate).get(name);
  }

  [[nodiscard]] bool InPlace(std::string_view text) const {
    return !escapes_ || (std::greater_equal()(text.data(), document_.data()) &&
                         std::less()(text.data(), document_.data() + document_.size()));
  }

 private:
  std::string_view document_;
  bool escapes_;
};

// Calls `visit(field)`, which must read the field's value, until one returns an error.
template <typename Visit>
Error ForEachField(simdjson::simdjson_result<simdjson::ondemand::object> result, Visit visit) {
  GRAPHSINK_JSON_TRY(result.error());
  for (auto field : result.value_unsafe()) {
    GRAPHSINK_JSON_TRY(field.error());
    GRAPHSINK_JSON_TRY(visit(field.value_unsafe()));
  }
  return simdjson::SUCCESS;
}

template <typename Visit>
Error ForEachItem(Value& value, Visit visit) {
  simdjson::ondemand::array array;
  GRAPHSINK_JSON_TRY(value.get_array().get(array));
  for (auto item : array) {
    GRAPHSINK_JSON_TRY(item.error());
    GRAPHSINK_JSON_TRY(visit(item.value_unsafe()));
  }
  return simdjson::SUCCESS;
}

// Checks a value whose content is not needed. `depth` counts the containers around it.
Error Skip(Value& value, int depth);

// The text from `start` up to the parser's next token: the container that has just been read.
Error TextSince(const char* start, simdjson::ondemand::document& document, std::string_view& text);

}  // namespace graphsink::json
