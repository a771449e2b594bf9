#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "delta/json_cursor.h"
#include "delta/text_arena.h"

namespace graphsink {

inline constexpr std::string_view kIdentifierRule = "an identifier ([A-Za-z_][A-Za-z0-9_]*)";

inline bool IsReservedProperty(std::string_view name) {
  return name == "id" || name == "_version" || name == "_deleted";
}

// The first of `names` that an earlier one equals.
std::optional<std::string_view> RepeatedName(std::span<const std::string_view> names);

// Checks a delta's properties and gives the text that stores get. One thread reuses one.
class PropertiesReader {
 public:
  explicit PropertiesReader(JsonCursor& json) : json_(json) {}

  // Reads the object at the cursor, a field of the document's root. A broken rule does not stop the
  // walk, because a tombstone's properties need only be valid JSON.
  void Read();

  // The first rule that the last object broke. Empty if it broke none.
  [[nodiscard]] const std::string& problem() const { return problem_; }

  // The name of the last property that was met.
  [[nodiscard]] std::string_view last_name() const { return names_.back(); }

  // The last object, in place unless a whole number had to be spelled as an integer.
  std::string_view Text(TextArena& arena) const {
    return respellings_.empty() ? text_ : Respelled(arena);
  }

 private:
  enum class Scalar : uint8_t { kNone, kString, kBoolean, kInteger, kFloat };

  struct Respelling {
    std::string_view token;
    int64_t value;
  };

  void ReadArray();
  Scalar ReadScalar(int depth);
  std::string_view Respelled(TextArena& arena) const;
  [[gnu::cold]] void Refuse(std::string_view name, std::string_view why,
                            std::string_view more = "");

  JsonCursor& json_;
  std::string_view text_;
  std::vector<std::string_view> names_;
  std::vector<Respelling> respellings_;
  std::string problem_;
};

}  // namespace graphsink
