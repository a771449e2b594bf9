#include "fuzz/oracles.h"

#include <simdjson.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "delta/delta_json.h"
#include "delta/delta_parser.h"
#include "delta/printable.h"

namespace graphsink::fuzz {
namespace {

using Type = simdjson::dom::element_type;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Text that is JSON just if `text` is, with at most two digits in a row and no surrogates.
std::string WithinFullParsersLimits(std::string_view text) {
  std::string out;
  bool in_string = false;
  bool escaped = false;
  bool code_point_next = false;
  int digits = 0;
  for (const char c : text) {
    digits = !in_string && absl::ascii_isdigit(c) ? digits + 1 : 0;
    if (digits <= 2) out += code_point_next && (c == 'd' || c == 'D') ? '0' : c;
    code_point_next = escaped && c == 'u';
    if (c == '"' && !escaped) in_string = !in_string;
    escaped = in_string && c == '\\' && !escaped;
  }
  return out;
}

void CheckScalar(simdjson::dom::element value) {
  const Type type = value.type();
  CHECK(type == Type::STRING || type == Type::BOOL || type == Type::INT64 || type == Type::DOUBLE)
      << simdjson::minify(value);
}

void CheckValue(simdjson::dom::element value) {
  if (!value.is_array()) return CheckScalar(value);
  const simdjson::dom::array items = value.get_array().value();
  CHECK(items.size() > 0);
  for (const simdjson::dom::element item : items) {
    CheckScalar(item);
    CHECK(item.type() == items.at(0).value().type()) << simdjson::minify(value);
  }
}

void CheckProperties(std::string_view text) {
  simdjson::dom::parser parser;
  simdjson::dom::object properties;
  CHECK(!parser.parse(text.data(), text.size()).get(properties)) << text;
  std::set<std::string_view> taken = {"id", "_version", "_deleted"};
  for (const auto [name, value] : properties) {
    CHECK(taken.insert(name).second) << text;
    CheckValue(value);
  }
}

void CheckShape(const Delta& delta) {
  if (!delta.is_node()) {
    CHECK(IsIdentifier(delta.shape) && !delta.from.empty() && !delta.to.empty());
    return;
  }
  CHECK(delta.from.empty() && delta.to.empty() && (!delta.deleted || delta.shape.empty()));
  CHECK(std::ranges::all_of(SplitLabels(delta.shape), IsIdentifier)) << delta.shape;
  CHECK_EQ(JoinLabels(SplitLabels(delta.shape)), delta.shape);
}

std::string Minified(std::string_view json) {
  std::string text(json.size() + simdjson::SIMDJSON_PADDING, ' ');
  size_t size = 0;
  CHECK(!simdjson::minify(json.data(), json.size(), text.data(), size));
  return text.substr(0, size);
}

}  // namespace

bool IsJson(std::string_view text) {
  simdjson::dom::parser parser;
  // The full parser would pass over the mark.
  return !text.starts_with(kByteOrderMark) && !parser.parse(WithinFullParsersLimits(text)).error();
}

std::string Describe(const Delta& delta) {
  std::string text = absl::StrCat("v", delta.version, delta.deleted ? " deleted" : "");
  for (const std::string_view part :
       {KeyPrefix(delta.element), delta.id, delta.shape, delta.from, delta.to, delta.properties}) {
    absl::StrAppend(&text, " ", part.size(), ":", part);
  }
  return text;
}

void CheckDelta(const Delta& delta) {
  CHECK(!delta.id.empty() && delta.version >= 0);
  CHECK(!delta.deleted || delta.properties == kNoProperties);
  CHECK_EQ(delta.identity_hash, IdentityHash(delta));
  CheckShape(delta);
  CheckProperties(delta.properties);

  TextArena arena;
  const std::string_view written = arena.Copy(DeltaWriter().AsRecord(delta).value());
  CHECK(IsJson(written) && !written.contains('\n')) << written;
  Delta read;
  CHECK_OK(DeltaParser().Parse(written, arena, read));
  CHECK_OK(CheckKey(Envelope(delta).key(), read));
  Delta expected = delta;
  expected.properties = arena.Copy(Minified(delta.properties));
  CHECK_EQ(Describe(read), Describe(expected));
}

void CheckRefusal(const absl::Status& status) {
  CHECK(absl::IsInvalidArgument(status) && !status.message().empty()) << status;
  CHECK_EQ(Printable(status.message(), std::string::npos), status.message());
}

std::string AsOnWindows(std::string_view text) {
  return absl::StrCat(kByteOrderMark, absl::StrReplaceAll(absl::StripPrefix(text, kByteOrderMark),
                                                          {{"\r\n", "\r\n"}, {"\n", "\r\n"}}));
}

MemoryFile::MemoryFile(std::string_view text) : descriptor_(memfd_create("input", MFD_CLOEXEC)) {
  PCHECK(descriptor_ >= 0);
  Append(text);
}

MemoryFile::~MemoryFile() { close(descriptor_); }

void MemoryFile::Append(std::string_view text) const {
  PCHECK(write(descriptor_, text.data(), text.size()) == std::ssize(text));
}

std::string MemoryFile::path() const { return absl::StrCat("/proc/self/fd/", descriptor_); }

}  // namespace graphsink::fuzz
