#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mapping/refusal.h"

namespace graphsink::mapping {

// A YAML value with its aliases expanded. Whatever finds it wrong throws a Refusal with its line.
struct Yaml {
  enum class Kind : uint8_t { kNull, kScalar, kList, kMap };

  static Yaml Parse(const std::string& text);

  template <typename... Parts>
  [[noreturn]] void Fail(const Parts&... parts) const {
    RefuseAt(line, parts...);
  }

  // Checks that this is a map with no other keys. `what` is like "a rule".
  void ExpectKeys(std::string_view what, std::initializer_list<std::string_view> known) const;
  [[nodiscard]] const Yaml* Find(std::string_view name) const;
  [[nodiscard]] const Yaml& Need(std::string_view name, std::string_view hint) const;

  [[nodiscard]] const std::string& Text() const;
  // The position of this scalar among `words`.
  [[nodiscard]] size_t OneOf(std::initializer_list<std::string_view> words) const;
  // False if the key is absent.
  [[nodiscard]] bool Flag(std::string_view name) const;
  // A list's items, or else this value alone.
  [[nodiscard]] std::span<const Yaml> OneOrMore() const;
  [[nodiscard]] std::span<const Yaml> Entries(std::string_view example) const;

  Kind kind = Kind::kNull;
  int line = 1;
  // The key that it is under, or that its list is under.
  std::string key;
  std::string text;
  bool quoted = false;
  std::vector<Yaml> children;
};

// "; did you mean 'x'?" if one of `known` is close to `word`, and otherwise all of them.
std::string Suggestion(std::string_view word, std::span<const std::string_view> known);

}  // namespace graphsink::mapping
