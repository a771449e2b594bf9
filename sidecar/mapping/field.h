#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "mapping/yaml.h"

namespace graphsink::mapping {

// One place in a record, such as `customer.id` or `$key`.
struct Path {
  // The numbers are part of fingerprints.
  enum class Root : uint8_t {
    kValue = 0,
    kItem = 1,
    kKey = 2,
    kHeader = 3,
    kTopic = 4,
    kTimestamp = 5,
    kSource = 6,
    kLiteral = 7,
  };

  Root root = Root::kValue;
  // A header's name and a literal's text are the one name.
  std::vector<std::string> names;

  bool operator==(const Path&) const = default;
};

// What a mapping reads: the first of some paths that has a value, such as `type|packaging|'jar'`.
struct Field {
  // Within an element that has `each`, a bare name is the item's.
  static Field Parse(std::string_view text, bool in_item, const Yaml& where);

  [[nodiscard]] bool Reads(Path::Root root) const;

  std::vector<Path> choices;
  // As it was written, for messages.
  std::string text;
};

}  // namespace graphsink::mapping
