#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "delta/delta.h"
#include "mapping/field.h"
#include "mapping/text_buffer.h"

// How ids are spelled. This is a stored format.
namespace graphsink::mapping {

// Such as `enrollment:{student}/{course}`. Different values always give different ids.
struct IdTemplate {
  static IdTemplate Parse(const Yaml& yaml, bool in_item);

  // Appends the value of one of the fields, with the template's separators as %XX.
  void AppendValue(std::string_view value, TextBuffer& id) const;

  // For templates with different literals: whether some values might give both the same id.
  [[nodiscard]] bool MayMeet(const IdTemplate& other) const;

  // The text before each field, and after the last.
  std::vector<std::string> literals;
  std::vector<Field> fields;
  std::bitset<256> escaped;
  std::string text;
  int line = 0;
};

// TYPE|FROM|TO, and |KEY if it has one. So one id never has two types or pairs of endpoints.
void AppendEdgeId(const Delta& edge, std::optional<std::string_view> key, TextBuffer& id);

}  // namespace graphsink::mapping
