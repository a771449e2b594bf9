#pragma once

#include <algorithm>
#include <cstring>
#include <string_view>
#include <vector>

#include "delta/delta_parser.h"
#include "mapping/refusal.h"

namespace graphsink::mapping {

[[noreturn]] inline void RefuseExpansion() {
  Refuse("the event becomes more than the limit of 16 MiB of nodes and edges; split it");
}

// Where an id or properties are put together. It refuses to grow past what one record may become.
class TextBuffer {
 public:
  void Clear() { size_ = 0; }

  void Append(char c) { *Extend(1) = c; }
  void Append(std::string_view text) { std::ranges::copy(text, Extend(text.size())); }

  // Appends `text` as it is written between the quotes of a JSON string.
  void AppendEscaped(std::string_view text) {
    for (const char c : text) {
      if (static_cast<unsigned char>(c) < ' ') {
        Append("\\u00");
        AppendHex(c);
        continue;
      }
      if (c == '"' || c == '\\') Append('\\');
      Append(c);
    }
  }

  void AppendHex(unsigned char byte) {
    constexpr std::string_view kDigits = "0123456789ABCDEF";
    Append(kDigits[byte >> 4]);
    Append(kDigits[byte & 15]);
  }

  [[nodiscard]] std::string_view text() const { return {bytes_.data(), size_}; }

 private:
  char* Extend(size_t count) {
    if (size_ + count > bytes_.size()) Grow(size_ + count);
    size_ += count;
    return bytes_.data() + size_ - count;
  }

  [[gnu::cold]] void Grow(size_t size) {
    if (size > kMaxRecordBytes) RefuseExpansion();
    bytes_.resize(std::min(2 * size, kMaxRecordBytes));
  }

  std::vector<char> bytes_;
  size_t size_ = 0;
};

}  // namespace graphsink::mapping
