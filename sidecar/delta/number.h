#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace graphsink {

// What a JSON number is under the contract, decided from its digits and never through a double.
struct Number {
  enum class Kind : uint8_t {
    kMalformed,
    kInteger,
    // Whole, but spelled with a point or an exponent, or as -0.
    kRespelledInteger,
    kFloat,
    // Whole and beyond 64 bits, or a fraction beyond a double.
    kOutOfRange,
  };

  Kind kind = Kind::kMalformed;
  int64_t integer = 0;

  [[nodiscard]] bool is_integer() const {
    return kind == Kind::kInteger || kind == Kind::kRespelledInteger;
  }
};

Number ReadNumber(std::string_view token);

// The whole part of a number times ten to the `power`. Nothing if that is negative or from 10^18.
std::optional<int64_t> ScaleNumber(std::string_view token, int power);

}  // namespace graphsink
