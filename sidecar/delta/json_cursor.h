#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "delta/number.h"

namespace graphsink {

// Walks the tokens that simdjson finds in a document, and checks the grammar on the way.
//
// Neither of simdjson's own front ends fits. The DOM forgets how a number was spelled and where a
// value's text is, and On-Demand checks only what it is asked for and takes twice as long here.
//
// The first error ends the walk: from then on there are no tokens, so callers need not check each
// step. One thread reuses one.
class JsonCursor {
 public:
  enum class Error : uint8_t {
    kNone,
    kNotUtf8,
    kUnclosedString,
    kControlCharacter,
    kBadEscape,
    kBadNumber,
    kSyntax,
    kCutShort,
    kTrailingText,
    kTooDeep,
  };

  static constexpr int kMaxDepth = 64;
  // How many bytes past a document's end must be readable.
  static constexpr size_t kPadding = 64;

  JsonCursor();
  ~JsonCursor();

  // Unescaped text of the previous document is no longer valid.
  void Begin(std::string_view document);

  // After the root value.
  void End() {
    if (next_ != end_) Fail(Error::kTrailingText);
  }

  [[nodiscard]] Error error() const { return error_; }
  // The error as the rest of a sentence, such as "is not valid JSON: it is cut short".
  [[nodiscard]] std::string Problem() const;

  // The first character of the next token, which tells a value's type. 0 if there is none.
  [[nodiscard]] char Peek() const { return next_ == end_ ? '\0' : text_[*next_]; }
  [[nodiscard]] bool AtNumber() const { return Peek() == '-' || (Peek() >= '0' && Peek() <= '9'); }

  // The next token as it is spelled.
  std::string_view Token() {
    if (next_ == end_) {
      Fail(Error::kSyntax);
      return {};
    }
    const char* start = text_ + *next_++;
    return TextFrom(start);
  }

  // The content of a string token, in place unless it has escapes. The grammar allows a lone
  // surrogate, but no store could hold it, so it passes only in text that is not kept.
  std::string_view Content(std::string_view token, bool kept = true) {
    const std::string_view inner(token.data() + 1, token.size() - 2);
    if (!has_escapes_ || !inner.contains('\\')) return inner;
    return Unescape(inner, kept);
  }

  // For text that may or may not be kept: sets `lossy` if a lone surrogate had to be replaced.
  std::string_view LossyContent(std::string_view token, bool& lossy) {
    const std::string_view inner(token.data() + 1, token.size() - 2);
    if (!has_escapes_ || !inner.contains('\\')) return inner;
    if (const std::optional<std::string_view> exact = TryUnescape(inner, true)) return *exact;
    lossy = true;
    return Unescape(inner, false);
  }

  Number NumberOf(std::string_view token) {
    const Number number = ReadNumber(token);
    if (number.kind == Number::Kind::kMalformed) Fail(Error::kBadNumber);
    return number;
  }

  // Reads an object. `visit` gets each name's token, and must read the value.
  template <typename Visit>
  void ForEachField(Visit visit) {
    Expect('{');
    if (Take('}')) return;
    do {
      if (Peek() != '"') return Fail(Error::kSyntax);
      const std::string_view name = Token();
      Expect(':');
      visit(name);
    } while (Take(','));
    Expect('}');
  }

  // Reads an array. `visit` must read each item.
  template <typename Visit>
  void ForEachItem(Visit visit) {
    Expect('[');
    if (Take(']')) return;
    do {
      visit();
    } while (Take(','));
    Expect(']');
  }

  // Checks a value whose content is not needed. `depth` counts the containers around it.
  void Skip(int depth);

  // Where the next token starts, and the text from such a place to the end of the last token.
  [[nodiscard]] const char* Here() const { return text_ + *next_; }
  [[nodiscard]] std::string_view TextFrom(const char* start) const {
    const char* stop = Here();
    while (stop > start && IsSpace(stop[-1])) --stop;
    return {start, stop};
  }

 private:
  struct Scanner;

  static bool IsSpace(char c) {
    return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
  }

  bool Take(char c) {
    if (Peek() != c) return false;
    ++next_;
    return true;
  }

  void Expect(char c) {
    if (!Take(c)) Fail(Error::kSyntax);
  }

  [[gnu::cold]] void Fail(Error error);
  std::string_view Unescape(std::string_view inner, bool kept);
  std::optional<std::string_view> TryUnescape(std::string_view inner, bool kept);

  const std::unique_ptr<Scanner> scanner_;
  const char* text_ = nullptr;
  // The offsets of the tokens that are left. *end_ is the document's size.
  const uint32_t* next_ = nullptr;
  const uint32_t* end_ = nullptr;
  uint32_t size_ = 0;
  bool has_escapes_ = false;
  Error error_ = Error::kNone;
  size_t error_offset_ = 0;
};

}  // namespace graphsink
