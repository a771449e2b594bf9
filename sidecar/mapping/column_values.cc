#include "mapping/column_values.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "absl/container/inlined_vector.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/time/civil_time.h"
#include "mapping/columns.h"

namespace graphsink::mapping {
namespace {

void Negate(std::string& bytes) {
  unsigned carry = 1;
  for (char& byte : bytes | std::views::reverse) {
    carry += static_cast<unsigned char>(~byte);
    byte = static_cast<char>(carry);
    carry >>= 8;
  }
}

// The digits of an unsigned big-endian integer, the last first. None for zero.
std::string ReversedDigits(std::string_view bytes) {
  // Each byte changes every digit, so they are worked on as many at a time as leave room for one.
  constexpr int kGroupDigits = 16;
  constexpr uint64_t kGroupEnd = 10'000'000'000'000'000;
  absl::InlinedVector<uint64_t, 4> groups;
  for (const char byte : bytes) {
    uint64_t carry = static_cast<unsigned char>(byte);
    for (uint64_t& group : groups) {
      carry += group * 256;
      group = carry % kGroupEnd;
      carry /= kGroupEnd;
    }
    if (carry > 0) groups.push_back(carry);
  }
  std::string digits;
  for (size_t i = 0; i < groups.size(); ++i) {
    digits.resize(i * kGroupDigits, '0');
    for (uint64_t rest = groups[i]; rest > 0; rest /= 10)
      digits += static_cast<char>('0' + rest % 10);
  }
  return digits;
}

// ".25" for 250 with three digits, and nothing for 0.
std::string Fraction(int64_t count, int digits) {
  std::string text = absl::StrFormat(".%0*d", digits, count);
  text.erase(text.find_last_not_of('0') + 1);
  return text == "." ? "" : text;
}

std::string DateText(absl::CivilDay day) {
  return absl::StrFormat("%04d-%02d-%02d", day.year(), day.month(), day.day());
}

std::string ClockText(int64_t seconds) {
  return absl::StrFormat("%02d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

}  // namespace

std::optional<std::string> DecimalText(std::string_view base64, int scale) {
  std::string bytes;
  if (base64.size() > kMostDecimalCharacters || base64.size() % 4 != 0 || scale > kMostScale ||
      scale < -kMostScale || !absl::Base64Unescape(base64, &bytes) || bytes.empty()) {
    return std::nullopt;
  }
  const bool negative = (bytes.front() & 0x80) != 0;
  if (negative) Negate(bytes);
  std::string text = ReversedDigits(bytes);
  if (text.empty()) return "0";
  if (scale < 0) text.insert(0, -scale, '0');
  for (; scale > 0 && text.front() == '0'; --scale) text.erase(0, 1);
  if (scale > 0) {
    if (std::ssize(text) <= scale) text.resize(scale + 1, '0');
    text.insert(scale, ".");
  }
  if (negative) text += '-';
  std::ranges::reverse(text);
  return text;
}

bool FitsDouble(std::string_view decimal) {
  using Limits = std::numeric_limits<double>;
  if (std::ssize(decimal) > -Limits::min_exponent10) return false;
  decimal.remove_prefix(decimal.find_first_not_of("-0."));
  return std::ssize(decimal) - std::ranges::count(decimal, '.') <= Limits::digits10;
}

std::optional<std::string> TimeText(int64_t count, ColumnType type) {
  using enum ColumnType::Kind;
  if (type.kind == kDate) {
    constexpr int64_t kMostDays = 100'000'000;
    if (count > kMostDays || count < -kMostDays) return std::nullopt;
    return DateText(absl::CivilDay(1970, 1, 1) + count);
  }
  int64_t per_second = 1;
  for (int digit = 0; digit < type.digits; ++digit) per_second *= 10;
  int64_t seconds = count / per_second;
  int64_t rest = count % per_second;
  if (type.kind != kTimestamp) {
    const std::string_view sign = count < 0 ? "-" : "";
    const std::string fraction = Fraction(std::abs(rest), type.digits);
    if (type.kind == kTime) return absl::StrCat(sign, ClockText(std::abs(seconds)), fraction);
    return absl::StrCat(sign, "PT", std::abs(seconds), fraction, "S");
  }
  // PostgreSQL's JDBC driver has these for the infinities.
  if (count == 9'223'372'036'825'200'000) return "infinity";
  if (count == -9'223'372'036'832'400'000) return "-infinity";
  if (rest < 0) {
    rest += per_second;
    --seconds;
  }
  const absl::CivilSecond time = absl::CivilSecond(1970, 1, 1) + seconds;
  const absl::CivilDay day(time);
  return absl::StrCat(DateText(day), "T", ClockText(time - absl::CivilSecond(day)),
                      Fraction(rest, type.digits));
}

}  // namespace graphsink::mapping
