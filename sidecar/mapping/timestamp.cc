#include "mapping/timestamp.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "delta/number.h"
#include "delta/printable.h"

namespace graphsink::mapping {
namespace {

constexpr int64_t kMillion = 1'000'000;
constexpr int64_t kEndMicroseconds = (int64_t{1} << 32) * kMillion;

// Takes the parts of a time from the front of its text. Once one is not there, it is not ok.
struct Scanner {
  bool Take(std::string_view any_of) {
    if (rest.empty() || !std::ranges::contains(any_of, rest.front())) return false;
    rest.remove_prefix(1);
    return true;
  }

  [[nodiscard]] bool AtDigit() const { return !rest.empty() && absl::ascii_isdigit(rest.front()); }

  int Digits(int count, int most, bool padded = true) {
    ok &= AtDigit();
    int number = 0;
    for (; count > 0 && AtDigit(); --count, rest.remove_prefix(1)) {
      number = number * 10 + (rest.front() - '0');
    }
    ok &= (count == 0 || !padded) && number <= most;
    return number;
  }

  int64_t Days() {
    const std::chrono::year year(Digits(4, 9999));
    const std::chrono::month month(Digits(2, 12, /*padded=*/!Take("-/")));
    const std::chrono::day day(Digits(2, 31, /*padded=*/!Take("-/")));
    const std::chrono::year_month_day date(year, month, day);
    ok &= date.ok();
    return std::chrono::sys_days(date).time_since_epoch().count();
  }

  int64_t MicrosecondsOfDay() {
    int64_t minutes = Digits(2, 24, /*padded=*/false) * 60;
    if (Take(":") || AtDigit()) minutes += Digits(2, 59);
    int64_t micros = minutes * 60 * kMillion;
    if (Take(":") || AtDigit()) {
      int64_t within_minute = Digits(2, 60) * kMillion;
      if (Take(".,")) {
        ok &= AtDigit();
        for (int64_t unit = kMillion / 10; AtDigit(); unit /= 10)
          within_minute += unit * Digits(1, 9);
      }
      // A leap second must not pass the next minute's start.
      micros += std::min(within_minute, 60 * kMillion - 1);
    }
    ok &= micros <= 86'400 * kMillion;
    return micros;
  }

  std::string_view rest;
  bool ok = true;
};

[[noreturn]] void RefuseTime(std::string_view field, std::string_view text, std::string_view why) {
  Refuse("field ", Quoted(field), " is ", Quoted(text), ", which ", why);
}

// After the offset, Java writes "[Europe/Paris]" and Go " CET".
std::string_view WithoutZoneName(std::string_view zone) {
  if (zone.ends_with(']')) return zone.substr(0, zone.find('['));
  const size_t space = zone.find(' ');
  if (space == std::string_view::npos || (zone[0] != '+' && zone[0] != '-')) return zone;
  const std::string_view name = zone.substr(space + 1);
  const bool is_name = name.size() > 2 && std::ranges::all_of(name, absl::ascii_isupper);
  return is_name ? zone.substr(0, space) : zone;
}

// 20260131 and 20260131093000 are times in no unit that an epoch is taken to have.
bool IsDateInDigits(std::string_view text) {
  Scanner scanner{.rest = text};
  return (text.size() == 8 || text.size() == 14) &&
         std::ranges::all_of(text, absl::ascii_isdigit) && scanner.Days() >= 0 && scanner.ok &&
         text < "2107";
}

int64_t ReadIso(std::string_view text, const TimeFormat& format, std::string_view field) {
  Scanner scanner{.rest = text};
  int64_t micros = scanner.Days() * 86'400 * kMillion;
  if (scanner.Take("Tt ") || (scanner.AtDigit() && IsDateInDigits(text))) {
    micros += scanner.MicrosecondsOfDay();
  }
  scanner.Take(" ");
  const std::optional<int> zone =
      scanner.rest.empty() ? format.zone : ReadZone(WithoutZoneName(scanner.rest));
  if (!scanner.ok || (!zone && !scanner.rest.empty())) {
    RefuseTime(field, text, "is neither an ISO 8601 time, like 2026-01-31T09:30:00Z, nor an epoch");
  }
  if (!zone) RefuseTime(field, text, "has no time zone; give the version one, as in 'zone: UTC'");
  return micros - *zone * kMillion;
}

int64_t ReadEpoch(std::string_view text, const TimeFormat& format, std::string_view field) {
  if (format.unit_digits) return ScaleNumber(text, 6 - *format.unit_digits).value_or(-1);
  // From March 1973 to 2106, no number is a time in two units.
  constexpr int64_t kEarliest = 100'000'000 * kMillion;
  for (const int power : {3, 6, 0, -3}) {
    const int64_t micros = ScaleNumber(text, power).value_or(-1);
    if (micros >= kEarliest && micros < kEndMicroseconds) return micros;
  }
  RefuseTime(field, text,
             "is not a time from 1973 to 2106 in any unit; give the version one, as in 'unit: ms'");
}

}  // namespace

std::optional<int> ReadZone(std::string_view text) {
  if (text == "Z" || text == "z") return 0;
  if (absl::StartsWithIgnoreCase(text, "UTC") || absl::StartsWithIgnoreCase(text, "GMT")) {
    text.remove_prefix(3);
    if (text.empty()) return 0;
  }
  Scanner scanner{.rest = text};
  if (!scanner.Take("+-")) return std::nullopt;
  int minutes = scanner.Digits(2, 23, /*padded=*/false) * 60;
  if (scanner.Take(":") || scanner.AtDigit()) minutes += scanner.Digits(2, 59);
  if (!scanner.ok || !scanner.rest.empty()) return std::nullopt;
  return minutes * (text.front() == '-' ? -60 : 60);
}

int64_t ReadTimestamp(std::string_view text, const TimeFormat& format, std::string_view field) {
  text = absl::StripAsciiWhitespace(text);
  const bool is_epoch = ReadNumber(text).kind != Number::Kind::kMalformed &&
                        (format.unit_digits || !IsDateInDigits(text));
  const int64_t micros = is_epoch ? ReadEpoch(text, format, field) : ReadIso(text, format, field);
  if (micros < 0 || micros >= kEndMicroseconds) RefuseTime(field, text, "is not from 1970 to 2106");
  return micros;
}

// The rounder a time is, the more events share it, and the more room it gets for their offsets.
int64_t TimestampVersion(int64_t microseconds, int64_t offset) {
  const int64_t milli = microseconds / 1000 % 1000;
  const int64_t micro = microseconds % 1000;
  const auto low_bits = [offset](int bits) { return offset & ((int64_t{1} << bits) - 1); };
  int64_t within_second = low_bits(25);
  if (milli != 0 || micro != 0) {
    within_second = (1 << 25) + (milli << 21) +
                    (micro == 0 ? low_bits(20) : (1 << 20) + (micro << 10) + low_bits(10));
  }
  return ((microseconds / kMillion) << 31) + within_second + 1;
}

}  // namespace graphsink::mapping
