#include "mapping/yaml.h"

#include <simdjson.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <sstream>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "delta/printable.h"

namespace graphsink::mapping {
namespace {

using Kind = Yaml::Kind;

// Text that is copied from a web page has these, and YAML takes them as letters.
constexpr std::string_view kNoBreakSpace = "\u00A0";
constexpr std::string_view kPlainSpace = "a no-break space; type a plain one in its place";

// Whether one is where a space would have been no part of the text.
bool HasNoBreakSeparator(std::string_view text) {
  return text.starts_with(kNoBreakSpace) || text.ends_with(kNoBreakSpace) ||
         text.starts_with("-\u00A0") || text.contains(":\u00A0");
}

// Builds the tree from the parser's events, so that the limits hold before an alias is expanded.
class Builder final : public YAML::EventHandler {
 public:
  Yaml TakeRoot() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(started_, true)) RefuseAt(mark.line + 1, "a mapping is one YAML document");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Add({.line = mark.line + 1}, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) RefuseAt(mark.line + 1, "an alias is inside its own anchor");
    Add(Copy(found->second, mark.line + 1, open_.size()), YAML::NullAnchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    if (!simdjson::validate_utf8(text)) RefuseAt(mark.line + 1, "not UTF-8; save it as UTF-8");
    if (tag == "?" && HasNoBreakSeparator(text)) {
      RefuseAt(mark.line + 1, Quoted(text), " has ", kPlainSpace);
    }
    Add({.kind = Kind::kScalar, .line = mark.line + 1, .text = text, .quoted = tag != "?"}, anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    Open(Kind::kList, mark.line + 1, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    Open(Kind::kMap, mark.line + 1, anchor);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  struct Container {
    Yaml value;
    YAML::anchor_t anchor;
    std::optional<Yaml> key;
    std::set<std::string> keys;
  };

  static void CheckDepth(size_t depth, int line) {
    if (depth >= 16) RefuseAt(line, "nested more than 16 deep");
  }

  void Charge(const Yaml& value, int line) {
    size_ += 32 + value.key.size() + value.text.size();
    if (size_ > size_t{2} << 20) RefuseAt(line, "over the limit of 2 MiB with aliases expanded");
  }

  Yaml Copy(const Yaml& value, int line, size_t depth) {
    ChargeAll(value, line, depth);
    return value;
  }

  void ChargeAll(const Yaml& value, int line, size_t depth) {
    Charge(value, line);
    CheckDepth(depth, line);
    for (const Yaml& child : value.children) ChargeAll(child, line, depth + 1);
  }

  void Open(Kind kind, int line, YAML::anchor_t anchor) {
    CheckDepth(open_.size(), line);
    open_.push_back({.value = {.kind = kind, .line = line}, .anchor = anchor});
  }

  void Close() {
    Container closed = std::move(open_.back());
    open_.pop_back();
    Add(std::move(closed.value), closed.anchor);
  }

  void Add(Yaml value, YAML::anchor_t anchor) {
    Charge(value, value.line);
    if (anchor != YAML::NullAnchor) anchors_[anchor] = Copy(value, value.line, 0);
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (open_.back().value.kind == Kind::kList) {
      open_.back().value.children.push_back(std::move(value));
    } else {
      AddToMap(open_.back(), std::move(value));
    }
  }

  void AddToMap(Container& map, Yaml value) {
    if (!map.key) {
      if (value.kind != Kind::kScalar) value.Fail("a key must be text; put it in quotes");
      if (!map.keys.insert(value.text).second) value.Fail(Quoted(value.text), " is given twice");
      map.key = std::move(value);
      return;
    }
    value.key = map.key->text;
    value.line = map.key->line;
    if (value.kind == Kind::kList) {
      for (Yaml& item : value.children) {
        item.key = value.key;
        Charge(item, value.line);
      }
    }
    map.value.children.push_back(std::move(value));
    map.key.reset();
  }

  bool started_ = false;
  size_t size_ = 0;
  Yaml root_;
  std::vector<Container> open_;
  std::map<YAML::anchor_t, Yaml> anchors_;
};

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t replace = diagonal + (absl::ascii_tolower(letter) == b[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replace, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

Yaml Yaml::Parse(const std::string& text) {
  // yaml-cpp does not take a bare carriage return as the line end that YAML says it is.
  const bool has_line_feeds = text.contains('\n');
  std::istringstream stream(has_line_feeds ? text : absl::StrReplaceAll(text, {{"\r", "\n"}}));
  Builder builder;
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    if (const size_t odd = text.find(kNoBreakSpace); odd != std::string::npos) {
      RefuseAt(std::max(1, error.mark.line + 1), "not valid YAML: ", Printable(error.msg),
               "; line ", std::ranges::count(text.substr(0, odd), '\n') + 1, " has ", kPlainSpace);
    }
    RefuseAt(std::max(1, error.mark.line + 1), "not valid YAML: ", Printable(error.msg),
             "; indent with spaces, and put an id with {braces} in quotes");
  }
  return builder.TakeRoot();
}

void Yaml::ExpectKeys(std::string_view what, std::initializer_list<std::string_view> known) const {
  if (kind != Kind::kMap) Fail(what, " must be a map, with keys of: ", absl::StrJoin(known, ", "));
  for (const Yaml& child : children) {
    if (std::ranges::contains(known, child.key)) continue;
    child.Fail("unknown key ", Quoted(child.key), " in ", what, Suggestion(child.key, known));
  }
}

const Yaml* Yaml::Find(std::string_view name) const {
  const auto found = std::ranges::find(children, name, &Yaml::key);
  return found == children.end() ? nullptr : &*found;
}

const Yaml& Yaml::Need(std::string_view name, std::string_view hint) const {
  const Yaml* found = Find(name);
  if (found == nullptr) Fail("'", name, "' is missing: ", hint);
  return *found;
}

const std::string& Yaml::Text() const {
  if (kind == Kind::kMap) Fail(Quoted(key), " must be text; put one that starts with { in quotes");
  if (kind != Kind::kScalar || text.empty()) Fail(Quoted(key), " must be text, and not empty");
  return text;
}

size_t Yaml::OneOf(std::initializer_list<std::string_view> words) const {
  const auto* found = std::ranges::find(words, Text());
  if (found == words.end()) Fail(Quoted(key), " cannot be ", Quoted(text), Suggestion(text, words));
  return found - words.begin();
}

bool Yaml::Flag(std::string_view name) const {
  const Yaml* found = Find(name);
  if (found == nullptr) return false;
  Yaml lower = *found;
  absl::AsciiStrToLower(&lower.text);
  return lower.OneOf({"false", "true"}) == 1;
}

std::span<const Yaml> Yaml::OneOrMore() const {
  return kind == Kind::kList ? std::span(children) : std::span(this, 1);
}

std::span<const Yaml> Yaml::Entries(std::string_view example) const {
  if (kind != Kind::kMap) Fail(Quoted(key), " must be a map, such as ", example);
  return children;
}

std::string Suggestion(std::string_view word, std::span<const std::string_view> known) {
  if (known.empty()) return "";
  word = word.substr(0, 64);
  const auto distance = [&](std::string_view other) { return EditDistance(word, other); };
  const std::string_view nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) <= std::min<size_t>(2, word.size() / 2)) {
    return absl::StrCat("; did you mean ", Quoted(nearest), "?");
  }
  return absl::StrCat("; the choices are ", Printable(absl::StrJoin(known, ", ")));
}

}  // namespace graphsink::mapping
