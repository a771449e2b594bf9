#include "mapping/field.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "delta/printable.h"

namespace graphsink::mapping {
namespace {

using Root = Path::Root;

// In the order of Root.
constexpr std::array<std::string_view, 7> kRoots = {"$value", "$item",      "$key",   "$headers",
                                                    "$topic", "$timestamp", "$source"};

// Takes names up to the next '|'. A backslash makes the character after it part of a name.
std::vector<std::string> TakeNames(std::string_view& rest, const Yaml& where) {
  std::vector<std::string> names(1);
  for (; !rest.empty() && rest.front() != '|'; rest.remove_prefix(1)) {
    if (rest.front() == '.') {
      names.emplace_back();
      continue;
    }
    if (std::string_view("{}[]").contains(rest.front())) {
      where.Fail(Quoted(where.text), " has a stray '", rest.substr(0, 1),
                 "'; a field is written a.b, and an array's first item a.0");
    }
    if (rest.front() == '\\' && rest.size() > 1) rest.remove_prefix(1);
    names.back() += rest.front();
  }
  absl::StripTrailingAsciiWhitespace(&names.back());
  if (std::ranges::any_of(names, &std::string::empty)) {
    where.Fail(Quoted(where.text), " has a field with an empty name");
  }
  return names;
}

Path TakePath(std::string_view& rest, bool in_item, const Yaml& where) {
  rest = absl::StripLeadingAsciiWhitespace(rest);
  if (absl::ConsumePrefix(&rest, "'")) {
    const size_t end = rest.find('\'');
    if (end == std::string_view::npos) where.Fail(Quoted(where.text), " has an unclosed '");
    Path literal{.root = Root::kLiteral, .names = {std::string(rest.substr(0, end))}};
    rest = absl::StripLeadingAsciiWhitespace(rest.substr(end + 1));
    if (!rest.empty()) where.Fail("in ", Quoted(where.text), ", the 'text' must come last");
    return literal;
  }
  const bool rooted = rest.starts_with('$');
  Path path{.root = in_item ? Root::kItem : Root::kValue, .names = TakeNames(rest, where)};
  if (!rooted) return path;

  const std::string root = path.names.front();
  const auto* found = std::ranges::find(kRoots, root);
  if (found == kRoots.end()) where.Fail("unknown ", Quoted(root), Suggestion(root, kRoots));
  path.root = static_cast<Root>(found - kRoots.begin());
  path.names.erase(path.names.begin());
  if (path.root == Root::kItem && !in_item) where.Fail("$item needs an 'each'");
  if (path.root == Root::kHeader) {
    if (path.names.empty()) where.Fail("$headers needs a name, such as $headers.ce-type");
    path.names = {absl::StrJoin(path.names, ".")};
  }
  if ((path.root == Root::kTopic || path.root == Root::kTimestamp) && !path.names.empty()) {
    where.Fail(root, " has no fields");
  }
  return path;
}

}  // namespace

Field Field::Parse(std::string_view text, bool in_item, const Yaml& where) {
  Field field{.text = std::string(text)};
  do {
    field.choices.push_back(TakePath(text, in_item, where));
  } while (absl::ConsumePrefix(&text, "|"));
  return field;
}

bool Field::Reads(Root root) const { return std::ranges::contains(choices, root, &Path::root); }

}  // namespace graphsink::mapping
