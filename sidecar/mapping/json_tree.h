#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "delta/json_cursor.h"
#include "delta/text_arena.h"

namespace graphsink::mapping {

// A value of a parsed document. Its descendants follow it in memory.
struct JsonValue {
  enum class Kind : uint8_t {
    kNull,
    kBoolean,
    kInteger,
    kFloat,
    // A number that no property can hold.
    kHuge,
    kString,
    kArray,
    kObject,
  };

  // Why it is not the data. It matters only if a mapping reads the value.
  enum class Flaw : uint8_t {
    kNone,
    kMaybeDate,
    kMaybeDecimal,
    kNotItsType,
    kUnavailable,
    kLoneSurrogate,
  };

  template <typename Value>
  struct Iterator {
    Value& operator*() const { return *at; }
    void operator++() { at += at->span; }
    bool operator==(const Iterator&) const = default;
    Value* at;
  };

  static JsonValue String(std::string_view text) { return {.text = text, .kind = Kind::kString}; }

  [[nodiscard]] bool is_null() const { return kind == Kind::kNull; }
  [[nodiscard]] bool is_container() const { return kind >= Kind::kArray; }

  // Over its items or fields.
  [[nodiscard]] Iterator<const JsonValue> begin() const { return {this + first()}; }
  [[nodiscard]] Iterator<const JsonValue> end() const { return {this + span}; }
  Iterator<JsonValue> begin() { return {this + first()}; }
  Iterator<JsonValue> end() { return {this + span}; }

  // An object's field, or null. Refuses one that is given twice.
  [[nodiscard]] const JsonValue* Find(std::string_view field) const;
  JsonValue* Find(std::string_view field);
  // Empty if the field is absent, null or not a scalar.
  [[nodiscard]] std::string_view TextOf(std::string_view field) const;

  // Its name, in an object.
  std::string_view name;
  // A string's content, or a boolean or number as it is spelled. An integer is in plain digits.
  std::string_view text;
  // Itself and its descendants.
  uint32_t span = 1;
  Kind kind = Kind::kNull;
  Flaw flaw = Flaw::kNone;
  // Whether a string is known to need no escapes.
  bool plain = false;

 private:
  [[nodiscard]] uint32_t first() const { return is_container() ? 1 : span; }
};

// Parses a document once, so that a mapping can read it in any order. One thread reuses one.
class JsonTree {
 public:
  static constexpr size_t kMostValues = 1'000'000;

  // The result is valid until the next call. `what` is "the value" or "the key".
  JsonValue& Parse(std::string_view document, std::string_view what);

  // Gives `value` text that lives as long as it does.
  void SetString(JsonValue& value, std::string_view text);
  void SetNumber(JsonValue& value, std::string_view token);

 private:
  void Read(std::string_view name, bool lossy_name, int depth);
  void ReadNumber(JsonValue& value, std::string_view token, Number number);
  std::string_view Keep(std::string_view text);

  JsonCursor json_;
  std::string padded_;
  std::vector<JsonValue> values_;
  TextArena made_;
};

}  // namespace graphsink::mapping
