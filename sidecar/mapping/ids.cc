#include "mapping/ids.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "delta/printable.h"

namespace graphsink::mapping {
namespace {

void AppendPart(std::string_view part, TextBuffer& id) {
  id.Append('|');
  // Not any_of, whose early exit keeps the loop from being vectorised.
  unsigned char special = 0;
  for (const char c : part) special |= static_cast<unsigned char>(c == '|' || c == '\\');
  if (special == 0) return id.Append(part);
  for (const char c : part) {
    if (c == '|' || c == '\\') id.Append('\\');
    id.Append(c);
  }
}

}  // namespace

IdTemplate IdTemplate::Parse(const Yaml& yaml, bool in_item) {
  IdTemplate id{.text = yaml.Text(), .line = yaml.line};
  for (std::string_view rest = id.text;;) {
    const size_t open = rest.find('{');
    const size_t close = rest.find('}');
    id.literals.emplace_back(rest.substr(0, open));
    if (open == close) break;
    if (close < open || close == std::string_view::npos) {
      yaml.Fail("the braces of ", Quoted(id.text), " do not match");
    }
    id.fields.push_back(Field::Parse(rest.substr(open + 1, close - open - 1), in_item, yaml));
    rest.remove_prefix(close + 1);
  }
  for (size_t i = 1; i < id.fields.size(); ++i) {
    const char separator = id.literals[i][0];
    if ((!absl::ascii_ispunct(separator) && separator != ' ') || separator == '%') {
      yaml.Fail("in ", Quoted(id.text), ", {", Printable(id.fields[i - 1].text),
                "} must be followed by a separator such as : or /, or different values could give "
                "one id");
    }
    id.escaped.set(separator).set('%');
  }
  return id;
}

void IdTemplate::AppendValue(std::string_view value, TextBuffer& id) const {
  const auto is_escaped = [this](unsigned char c) { return escaped[c]; };
  if (fields.size() < 2 || std::ranges::none_of(value, is_escaped)) return id.Append(value);
  for (const char c : value) {
    if (is_escaped(c)) {
      id.Append('%');
      id.AppendHex(c);
    } else {
      id.Append(c);
    }
  }
}

bool IdTemplate::MayMeet(const IdTemplate& other) const {
  // Whether this template's fields could make up what its ends lack of the other's.
  const auto starts = [](const IdTemplate& a, const IdTemplate& b) {
    return !a.fields.empty() && b.literals.front().starts_with(a.literals.front());
  };
  const auto ends = [](const IdTemplate& a, const IdTemplate& b) {
    return !a.fields.empty() && b.literals.back().ends_with(a.literals.back());
  };
  return (starts(*this, other) || starts(other, *this)) &&
         (ends(*this, other) || ends(other, *this));
}

void AppendEdgeId(const Delta& edge, std::optional<std::string_view> key, TextBuffer& id) {
  id.Append(edge.shape);
  AppendPart(edge.from, id);
  AppendPart(edge.to, id);
  if (key) AppendPart(*key, id);
}

}  // namespace graphsink::mapping
