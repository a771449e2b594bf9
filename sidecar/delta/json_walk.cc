#include "delta/json_walk.h"

namespace graphsink::json {

Error Skip(Value& value, int depth) {
  Type type{};
  GRAPHSINK_JSON_TRY(value.type().get(type));
  // The grammar allows a lone surrogate, and in text that nobody reads it does no harm.
  constexpr bool kAllowLoneSurrogate = true;
  switch (type) {
    case Type::object:
      if (depth >= kMaxDepth) return simdjson::DEPTH_ERROR;
      return ForEachField(value.get_object(), [&](simdjson::ondemand::field& field) {
        GRAPHSINK_JSON_TRY(field.unescaped_key(kAllowLoneSurrogate).error());
        return Skip(field.value(), depth + 1);
      });
    case Type::array:
      if (depth >= kMaxDepth) return simdjson::DEPTH_ERROR;
      return ForEachItem(value, [&](Value& item) { return Skip(item, depth + 1); });
    case Type::string:
      return value.get_string(kAllowLoneSurrogate).error();
    case Type::number:
      return ReadNumber(Token(value)).kind == Number::Kind::kMalformed ? simdjson::NUMBER_ERROR
                                                                       : simdjson::SUCCESS;
    default: {
      const std::string_view token = Token(value);
      return token == "true" || token == "false" || token == "null" ? simdjson::SUCCESS
                                                                    : simdjson::TAPE_ERROR;
    }
  }
}

Error TextSince(const char* start, simdjson::ondemand::document& document, std::string_view& text) {
  const char* next = nullptr;
  GRAPHSINK_JSON_TRY(document.current_location().get(next));
  text = TrimEnd(std::string_view(start, next));
  return simdjson::SUCCESS;
}

}  // namespace graphsink::json
