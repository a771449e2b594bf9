#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "mapping/rule.h"

// The text of the values that Kafka Connect encodes. Each gives nothing for what is not one.
namespace graphsink::mapping {

// Enough base64 for 1,000 digits.
inline constexpr size_t kMostDecimalCharacters = 560;

// A JSON number from a big-endian two's complement integer: "BOI=" with scale 2 is "12.5".
std::optional<std::string> DecimalText(std::string_view base64, int scale);

// Whether every digit of such a number survives being read as a double.
bool FitsDouble(std::string_view decimal);

// ISO 8601, from a count of days or of the type's unit.
std::optional<std::string> TimeText(int64_t count, ColumnType type);

}  // namespace graphsink::mapping
