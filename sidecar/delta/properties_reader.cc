#include "delta/properties_reader.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "delta/printable.h"

namespace graphsink {
namespace {

constexpr int kPropertyDepth = 2;
constexpr std::string_view kAllowedValues =
    "; a property is a string, boolean, number or non-empty array of one of those";
constexpr std::string_view kBadEscape = "has a lone surrogate or another invalid escape";

}  // namespace

json::Error PropertiesReader::Read(json::Value& value, simdjson::ondemand::document& document,
                                   const json::Strings& strings) {
  names_.clear();
  respellings_.clear();
  problem_.clear();
  const char* start = value.raw_json_token().data();
  GRAPHSINK_JSON_TRY(json::ForEachField(value.get_object(), [&](simdjson::ondemand::field& field) {
    return ReadProperty(field, strings);
  }));
  CheckNamesDiffer();
  return json::TextSince(start, document, text_);
}

json::Error PropertiesReader::ReadProperty(simdjson::ondemand::field& field,
                                           const json::Strings& strings) {
  std::string_view& name = names_.emplace_back();
  if (const json::Error error = strings.ReadName(field, name)) {
    problem_ = absl::StrCat("the name of property ", Quoted(name), " ", kBadEscape);
    return error;
  }
  if (name == "id" || name == "_version" || name == "_deleted") Refuse(name, "is reserved");

  json::Type type{};
  GRAPHSINK_JSON_TRY(field.value().type().get(type));
  if (type == json::Type::array) return ReadArray(field.value(), strings);
  Scalar scalar{};
  return ReadScalar(field.value(), type, kPropertyDepth, strings, scalar);
}

json::Error PropertiesReader::ReadArray(json::Value& value, const json::Strings& strings) {
  Scalar first = Scalar::kNone;
  GRAPHSINK_JSON_TRY(json::ForEachItem(value, [&](json::Value& item) {
    json::Type type{};
    Scalar scalar{};
    GRAPHSINK_JSON_TRY(item.type().get(type));
    GRAPHSINK_JSON_TRY(ReadScalar(item, type, kPropertyDepth + 1, strings, scalar));
    if (first == Scalar::kNone) first = scalar;
    if (scalar != first) {
      Refuse(names_.back(), std::min(first, scalar) >= Scalar::kInteger
                                ? "is an array that mixes integers and floats (2.0 is an integer)"
                                : "is an array that mixes types");
    }
    return simdjson::SUCCESS;
  }));
  if (first == Scalar::kNone) {
    Refuse(names_.back(), absl::StrCat("is an empty array", kAllowedValues));
  }
  return simdjson::SUCCESS;
}

json::Error PropertiesReader::ReadScalar(json::Value& value, json::Type type, int depth,
                                         const json::Strings& strings, Scalar& scalar) {
  if (type == json::Type::string) {
    scalar = Scalar::kString;
    std::string_view text;
    const json::Error error = strings.Read(value, text);
    if (error) problem_ = absl::StrCat("property ", Quoted(names_.back()), " ", kBadEscape);
    return error;
  }
  if (type == json::Type::number) {
    const std::string_view token = json::Token(value);
    const Number number = ReadNumber(token);
    scalar = number.is_integer() ? Scalar::kInteger : Scalar::kFloat;
    if (number.kind == Number::Kind::kRespelledInteger) {
      respellings_.push_back({.token = token, .value = number.integer});
    } else if (number.kind == Number::Kind::kOutOfRange) {
      Refuse(names_.back(),
             absl::StrCat("has the number ", Quoted(token), ", which does not fit 64 bits"));
    }
    return number.kind == Number::Kind::kMalformed ? simdjson::NUMBER_ERROR : simdjson::SUCCESS;
  }
  if (type == json::Type::boolean) {
    scalar = Scalar::kBoolean;
    const std::string_view token = json::Token(value);
    return token == "true" || token == "false" ? simdjson::SUCCESS : simdjson::TAPE_ERROR;
  }
  std::string_view what = "null";
  if (type == json::Type::object) what = "an object";
  if (type == json::Type::array) what = "a nested array";
  Refuse(names_.back(),
         absl::StrCat(depth == kPropertyDepth ? "is " : "holds ", what, kAllowedValues));
  return json::Skip(value, depth);
}

void PropertiesReader::CheckNamesDiffer() {
  constexpr std::string_view kTwice = "is given twice, which is ambiguous";
  constexpr size_t kFew = 12;
  if (names_.size() <= kFew) {
    for (auto name = names_.begin(); name != names_.end(); ++name) {
      if (std::find(names_.begin(), name, *name) != name) Refuse(*name, kTwice);
    }
    return;
  }
  absl::flat_hash_set<std::string_view> seen(names_.size());
  for (const std::string_view name : names_) {
    if (!seen.insert(name).second) Refuse(name, kTwice);
  }
}

void PropertiesReader::Refuse(std::string_view name, std::string_view why) {
  if (problem_.empty()) problem_ = absl::StrCat("property ", Quoted(name), " ", why);
}

std::string_view PropertiesReader::Text(TextArena& arena) const {
  if (respellings_.empty()) return text_;
  std::string text;
  const char* rest = text_.data();
  for (const auto& [token, value] : respellings_) {
    absl::StrAppend(&text, std::string_view(rest, token.data()), value);
    rest = token.data() + token.size();
  }
  text.append(rest, text_.data() + text_.size());
  return arena.Copy(text);
}

}  // namespace graphsink
