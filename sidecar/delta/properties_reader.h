#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "delta/json_walk.h"
#include "delta/text_arena.h"

namespace graphsink {

// Checks a delta's properties and gives the text that stores get. One thread reuses one.
class PropertiesReader {
 public:
  // Reads the object `value`, a field of `document`'s root. A broken rule does not stop the walk,
  // because a tombstone's properties need only be valid JSON.
  json::Error Read(json::Value& value, simdjson::ondemand::document& document,
                   const json::Strings& strings);

  // The first rule that the last object broke. Empty if it broke none.
  [[nodiscard]] const std::string& problem() const { return problem_; }

  // The last object, in place unless a whole number had to be spelled as an integer.
  std::string_view Text(TextArena& arena) const;

 private:
  enum class Scalar : uint8_t { kNone, kString, kBoolean, kInteger, kFloat };

  struct Respelling {
    std::string_view token;
    int64_t value;
  };

  json::Error ReadProperty(simdjson::ondemand::field& field, const json::Strings& strings);
  json::Error ReadArray(json::Value& value, const json::Strings& strings);
  json::Error ReadScalar(json::Value& value, json::Type type, int depth,
                         const json::Strings& strings, Scalar& scalar);
  void CheckNamesDiffer();
  void Refuse(std::string_view name, std::string_view why);

  std::string_view text_;
  std::vector<std::string_view> names_;
  std::vector<Respelling> respellings_;
  std::string problem_;
};

}  // namespace graphsink
