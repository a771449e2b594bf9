#include "delta/json_cursor.h"

#include <simdjson.h>

#include <new>
#include <vector>

#include "absl/strings/str_cat.h"

namespace graphsink {

static_assert(JsonCursor::kPadding >= simdjson::SIMDJSON_PADDING);

// simdjson's first stage, which checks UTF-8 and finds the tokens with this processor's widest
// instructions. Both of its parsers are built on this, but it does not promise to keep it as it is.
struct JsonCursor::Scanner {
  std::unique_ptr<simdjson::internal::dom_parser_implementation> stage;
  std::vector<uint8_t> unescaped;
  size_t unescaped_used = 0;
};

JsonCursor::JsonCursor() : scanner_(std::make_unique<Scanner>()) {}
JsonCursor::~JsonCursor() = default;

void JsonCursor::Begin(std::string_view document) {
  auto& stage = scanner_->stage;
  if (!stage || stage->capacity() < document.size()) {
    if (simdjson::get_active_implementation()->create_dom_parser_implementation(
            document.size() + document.size() / 2 + 1, kMaxDepth, stage) != simdjson::SUCCESS) {
      throw std::bad_alloc();
    }
  }
  text_ = document.data();
  size_ = document.size();
  next_ = end_ = &size_;
  error_ = Error::kNone;
  has_escapes_ = document.contains('\\');
  scanner_->unescaped_used = 0;
  if (has_escapes_ && scanner_->unescaped.size() < size_ + kPadding) {
    scanner_->unescaped.resize(size_ + kPadding);
  }

  switch (stage->stage1(reinterpret_cast<const uint8_t*>(text_), size_,
                        simdjson::stage1_mode::regular)) {
    case simdjson::SUCCESS:
      next_ = stage->structural_indexes.get();
      end_ = next_ + stage->n_structural_indexes;
      return;
    case simdjson::UTF8_ERROR:
      return Fail(Error::kNotUtf8);
    case simdjson::UNCLOSED_STRING:
      return Fail(Error::kUnclosedString);
    case simdjson::UNESCAPED_CHARS:
      return Fail(Error::kControlCharacter);
    default:
      return Fail(Error::kSyntax);
  }
}

void JsonCursor::Fail(Error error) {
  if (error == Error::kSyntax && next_ == end_) error = Error::kCutShort;
  if (error_ == Error::kNone) {
    error_ = error;
    error_offset_ = *next_;
  }
  next_ = end_;
}

std::string JsonCursor::Problem() const {
  using enum Error;
  if (error_ == kTooDeep) return absl::StrCat("is nested more than ", kMaxDepth, " deep");
  if (error_ == kNotUtf8) return "is not valid UTF-8";
  std::string cause = absl::StrCat("something unexpected is at byte ", error_offset_ + 1);
  if (error_ == kCutShort) cause = "it is cut short";
  if (error_ == kTrailingText) cause = "it has text after the object";
  if (error_ == kUnclosedString) cause = "a string is not closed";
  if (error_ == kControlCharacter) cause = "a string has a control character that is not escaped";
  if (error_ == kBadEscape) cause = "a string has an invalid escape";
  if (error_ == kBadNumber) cause = "a number is malformed";
  return "is not valid JSON: " + cause;
}

std::string_view JsonCursor::Unescape(std::string_view inner, bool kept) {
  const std::optional<std::string_view> text = TryUnescape(inner, kept);
  if (!text) Fail(Error::kBadEscape);
  return text.value_or(inner);
}

std::optional<std::string_view> JsonCursor::TryUnescape(std::string_view inner, bool kept) {
  // No escape is shorter than what it stands for, so the buffer holds all of a document's strings.
  uint8_t* start = scanner_->unescaped.data() + scanner_->unescaped_used;
  const uint8_t* stop = scanner_->stage->parse_string(
      reinterpret_cast<const uint8_t*>(inner.data()), start, /*allow_replacement=*/!kept);
  if (stop == nullptr) return std::nullopt;
  scanner_->unescaped_used += stop - start;
  return std::string_view(reinterpret_cast<const char*>(start), stop - start);
}

void JsonCursor::Skip(int depth) {
  const char first = Peek();
  if ((first == '{' || first == '[') && depth >= kMaxDepth) {
    Fail(Error::kTooDeep);
  } else if (first == '{') {
    ForEachField([&](std::string_view name) {
      Content(name, /*kept=*/false);
      Skip(depth + 1);
    });
  } else if (first == '[') {
    ForEachItem([&] { Skip(depth + 1); });
  } else if (first == '"') {
    Content(Token(), /*kept=*/false);
  } else if (AtNumber()) {
    NumberOf(Token());
  } else if (const std::string_view word = Token();
             word != "true" && word != "false" && word != "null") {
    if (error_ == Error::kNone) --next_;
    Fail(Error::kSyntax);
  }
}

}  // namespace graphsink
