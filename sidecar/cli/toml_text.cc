#include "cli/toml_text.h"

#include <algorithm>
#include <array>
#include <span>

#include "absl/strings/str_cat.h"

namespace graphsink::cli {
namespace {

constexpr size_t kNone = std::string_view::npos;

// What comes with text that is copied from a web page or a word processor.
constexpr auto kOddSpaces = std::to_array<std::string_view>(
    {"\u00A0", "\u2002", "\u2003", "\u2007", "\u2009", "\u200B", "\u202F", "\u3000"});
constexpr auto kOddQuotes =
    std::to_array<std::string_view>({"\u2018", "\u2019", "\u201A", "\u201C", "\u201D", "\u201E"});

// CLI11's time and memory grow with the square of these.
constexpr int kMostItems = 10'000;
constexpr size_t kLongestSection = 64;

// The length of the one that `text` starts with, or 0.
size_t LengthOfAny(std::span<const std::string_view> marks, std::string_view text) {
  const auto found = std::ranges::find_if(marks, [&](auto mark) { return text.starts_with(mark); });
  return found == marks.end() ? 0 : found->size();
}

// The length of the string that `text` starts with, or kNone if it is not closed.
size_t StringLength(std::string_view text) {
  const bool spans_lines = text.starts_with(std::string(3, text.front()));
  const std::string_view quote = text.substr(0, spans_lines ? 3 : 1);
  for (size_t i = quote.size(); i < text.size() && (spans_lines || text[i] != '\n'); ++i) {
    if (text.substr(i).starts_with(quote)) return i + quote.size();
    if (text[i] == '\\' && text.front() == '"') ++i;
  }
  return kNone;
}

// Where in the file a character outside strings and comments is.
struct Place {
  size_t open_bracket = kNone;
  bool in_value = false;
  int items = 0;

  void Pass(char character, size_t at) {
    if (character == '[' && open_bracket == kNone) open_bracket = at;
    if (character == ']') open_bracket = kNone;
    if (character == '=') in_value = true;
    if (character == '\n' && open_bracket == kNone) in_value = false;
    if (std::string_view("=,.[").find(character) != kNone) ++items;
  }

  [[nodiscard]] bool InLongSection(size_t at) const {
    return open_bracket != kNone && !in_value && at - open_bracket > kLongestSection;
  }
};

}  // namespace

absl::StatusOr<std::string> PlainToml(std::string_view text) {
  const auto mistake = [text](size_t at, std::string_view what) {
    const auto line = std::ranges::count(text.substr(0, at), '\n') + 1;
    return absl::InvalidArgumentError(absl::StrCat("line ", line, ": ", what));
  };
  std::string plain;
  Place place;
  for (size_t at = 0, length = 0; at < text.size(); at += length) {
    const std::string_view rest = text.substr(at);
    const char first = rest.front();
    if (first == '#' || (first == ';' && !place.in_value)) {
      length = std::min(rest.find('\n'), rest.size());
      continue;
    }
    if (length = LengthOfAny(kOddSpaces, rest); length > 0) {
      plain += ' ';
      continue;
    }
    if (LengthOfAny(kOddQuotes, rest) > 0) {
      return mistake(at, "a typographic quote; write a plain \" in its place");
    }
    length = first == '"' || first == '\'' ? StringLength(rest) : 1;
    if (length == kNone) return mistake(at, "a string is not closed");
    plain += rest.substr(0, length);

    place.Pass(first, at);
    if (place.InLongSection(at)) {
      return mistake(place.open_bracket, "a section's name is not closed, or is over 64 bytes");
    }
    if (place.items > kMostItems) {
      return mistake(at, "the file is over the limit of 10,000 keys and values");
    }
  }
  if (place.open_bracket != kNone) return mistake(place.open_bracket, "a [ is not closed");
  return plain;
}

}  // namespace graphsink::cli
