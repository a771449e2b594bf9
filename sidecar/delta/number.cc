#include "delta/number.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/numbers.h"

namespace graphsink {
namespace {

using Kind = Number::Kind;

constexpr int64_t kMostIntegerDigits = 19;

// The value is `whole`.`fraction` times ten to the `exponent`.
struct Decimal {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  int64_t exponent = 0;
};

bool Take(std::string_view& text, char c) {
  if (text.empty() || text.front() != c) return false;
  text.remove_prefix(1);
  return true;
}

std::string_view TakeDigits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  const std::string_view digits(text.data(), count);
  text.remove_prefix(count);
  return digits;
}

bool TakeExponent(std::string_view& text, int64_t& exponent) {
  // More digits than any record has, so a larger exponent means the same.
  constexpr int64_t kHuge = int64_t{1} << 40;
  const bool negative = Take(text, '-');
  if (!negative) Take(text, '+');
  const std::string_view digits = TakeDigits(text);
  for (const char digit : digits) exponent = std::min(kHuge, exponent * 10 + (digit - '0'));
  if (negative) exponent = -exponent;
  return !digits.empty();
}

uint64_t AppendDigits(uint64_t value, std::string_view digits) {
  for (const char digit : digits) value = value * 10 + static_cast<uint64_t>(digit - '0');
  return value;
}

Number Signed(Kind kind, bool negative, uint64_t magnitude) {
  const uint64_t most = uint64_t{std::numeric_limits<int64_t>::max()} + (negative ? 1 : 0);
  if (magnitude > most) return {.kind = Kind::kOutOfRange};
  return {.kind = kind, .integer = static_cast<int64_t>(negative ? 0 - magnitude : magnitude)};
}

size_t StripTrailingZeros(std::string_view& digits) {
  const size_t before = digits.size();
  while (digits.ends_with('0')) digits.remove_suffix(1);
  return before - digits.size();
}

Number Classify(Decimal number, std::string_view token) {
  // Reduce to significant digits times ten to the `scale`.
  StripTrailingZeros(number.fraction);
  int64_t scale = number.exponent - std::ssize(number.fraction);
  if (number.fraction.empty()) scale += static_cast<int64_t>(StripTrailingZeros(number.whole));
  if (number.whole == "0") {
    number.whole = {};
    while (Take(number.fraction, '0')) {
    }
  }
  const int64_t digits = std::ssize(number.whole) + std::ssize(number.fraction);
  if (digits == 0) return {.kind = Kind::kRespelledInteger};

  if (scale < 0) {
    double value = 0;
    const bool finite = digits + scale <= std::numeric_limits<double>::max_exponent10 ||
                        (absl::SimpleAtod(token, &value) && std::isfinite(value));
    return {.kind = finite ? Kind::kFloat : Kind::kOutOfRange};
  }
  if (digits + scale > kMostIntegerDigits) return {.kind = Kind::kOutOfRange};
  uint64_t magnitude = AppendDigits(AppendDigits(0, number.whole), number.fraction);
  for (; scale > 0; --scale) magnitude *= 10;
  return Signed(Kind::kRespelledInteger, number.negative, magnitude);
}

}  // namespace

Number ReadNumber(std::string_view token) {
  std::string_view rest = token;
  Decimal number;
  number.negative = Take(rest, '-');
  number.whole = TakeDigits(rest);
  if (number.whole.empty() || (number.whole.size() > 1 && number.whole.front() == '0')) return {};
  if (rest.empty() && token != "-0") {
    if (std::ssize(number.whole) > kMostIntegerDigits) return {.kind = Kind::kOutOfRange};
    return Signed(Kind::kInteger, number.negative, AppendDigits(0, number.whole));
  }
  if (Take(rest, '.')) {
    number.fraction = TakeDigits(rest);
    if (number.fraction.empty()) return {};
  }
  if ((Take(rest, 'e') || Take(rest, 'E')) && !TakeExponent(rest, number.exponent)) return {};
  return rest.empty() ? Classify(number, token) : Number{};
}

std::optional<int64_t> ScaleNumber(std::string_view token, int power) {
  const std::string_view whole = TakeDigits(token);
  const std::string_view fraction = Take(token, '.') ? TakeDigits(token) : std::string_view();
  int64_t exponent = 0;
  if (Take(token, 'e') || Take(token, 'E')) TakeExponent(token, exponent);
  const int64_t digits = std::ssize(whole) + exponent + power;
  if (whole.empty() || !token.empty() || digits >= kMostIntegerDigits) return std::nullopt;
  int64_t value = 0;
  for (int64_t i = 0; i < digits; ++i) {
    const int64_t after_point = i - std::ssize(whole);
    char digit = after_point < 0 ? whole[i] : '0';
    if (after_point >= 0 && after_point < std::ssize(fraction)) digit = fraction[after_point];
    value = value * 10 + (digit - '0');
  }
  return value;
}

}  // namespace graphsink
