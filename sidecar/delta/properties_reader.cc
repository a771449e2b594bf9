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

}  // namespace

void PropertiesReader::Read() {
  names_.clear();
  respellings_.clear();
  problem_.clear();
  const char* start = json_.Here();
  json_.ForEachField([&](std::string_view token) {
    const std::string_view name = json_.Content(token);
    names_.emplace_back(name.data(), name.size());
    if (IsReservedProperty(name)) Refuse(name, "is reserved");
    if (json_.Peek() == '[') {
      ReadArray();
    } else {
      ReadScalar(kPropertyDepth);
    }
  });
  text_ = json_.TextFrom(start);
  if (const auto name = RepeatedName(names_)) Refuse(*name, "is given twice, which is ambiguous");
}

void PropertiesReader::ReadArray() {
  Scalar first = Scalar::kNone;
  json_.ForEachItem([&] {
    const Scalar scalar = ReadScalar(kPropertyDepth + 1);
    if (first == Scalar::kNone) first = scalar;
    if (scalar == first) return;
    Refuse(last_name(), "is an array that mixes ",
           std::min(first, scalar) >= Scalar::kInteger ? "integers and floats (2.0 is an integer)"
                                                       : "types");
  });
  if (first == Scalar::kNone) Refuse(last_name(), "is an empty array", kAllowedValues);
}

PropertiesReader::Scalar PropertiesReader::ReadScalar(int depth) {
  const char first = json_.Peek();
  if (first == '"') {
    json_.Content(json_.Token());
    return Scalar::kString;
  }
  if (json_.AtNumber()) {
    const std::string_view token = json_.Token();
    const Number number = json_.NumberOf(token);
    if (number.kind == Number::Kind::kRespelledInteger) {
      respellings_.push_back({.token = token, .value = number.integer});
    } else if (number.kind == Number::Kind::kOutOfRange && problem_.empty()) {
      Refuse(last_name(), "has a number that does not fit 64 bits: ", Printable(token, 40));
    }
    return number.is_integer() ? Scalar::kInteger : Scalar::kFloat;
  }
  json_.Skip(depth);
  if (first == 't' || first == 'f') return Scalar::kBoolean;
  const bool item = depth > kPropertyDepth;
  if (first == '{') Refuse(last_name(), item ? "holds an object" : "is an object", kAllowedValues);
  if (first == '[') Refuse(last_name(), "holds a nested array", kAllowedValues);
  Refuse(last_name(), item ? "holds null" : "is null", kAllowedValues);
  return Scalar::kNone;
}

std::optional<std::string_view> RepeatedName(std::span<const std::string_view> names) {
  constexpr size_t kFew = 12;
  if (names.size() <= kFew) {
    // Names that differ in length or at their ends need no comparing.
    uint64_t met = 0;
    for (auto name = names.begin(); name != names.end(); ++name) {
      const size_t sign = name->empty() ? 0 : name->size() * 11 + name->front() * 5 + name->back();
      const uint64_t bit = uint64_t{1} << (sign % 64);
      if ((met & bit) != 0 && std::find(names.begin(), name, *name) != name) return *name;
      met |= bit;
    }
    return std::nullopt;
  }
  absl::flat_hash_set<std::string_view> seen(names.size());
  for (const std::string_view name : names) {
    if (!seen.insert(name).second) return name;
  }
  return std::nullopt;
}

void PropertiesReader::Refuse(std::string_view name, std::string_view why, std::string_view more) {
  if (problem_.empty()) problem_ = absl::StrCat("property ", Quoted(name), " ", why, more);
}

std::string_view PropertiesReader::Respelled(TextArena& arena) const {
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
