#include "delta/printable.h"

#include <simdjson.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace graphsink {
namespace {

// The length of the printable character that `text` starts with, or 0.
size_t PrintableLength(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (absl::ascii_isascii(lead)) return absl::ascii_isprint(lead) ? 1 : 0;
  for (size_t length = 2; length <= std::min<size_t>(4, text.size()); ++length) {
    if (!simdjson::validate_utf8(text.data(), length)) continue;
    const bool c1_control = lead == 0xC2 && static_cast<unsigned char>(text[1]) < 0xA0;
    return c1_control ? 0 : length;
  }
  return 0;
}

}  // namespace

std::string Printable(std::string_view bytes, size_t max_bytes) {
  std::string out;
  while (!bytes.empty() && out.size() < max_bytes) {
    const size_t length = PrintableLength(bytes);
    if (length > 0) {
      out += bytes.substr(0, length);
    } else {
      out += absl::CHexEscape(bytes.substr(0, 1));
    }
    bytes.remove_prefix(std::max<size_t>(length, 1));
  }
  if (!bytes.empty()) out += "...";
  return out;
}

std::string Quoted(std::string_view bytes) { return absl::StrCat("'", Printable(bytes, 200), "'"); }

}  // namespace graphsink
