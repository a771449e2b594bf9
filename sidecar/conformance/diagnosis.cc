#include "conformance/diagnosis.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"

namespace graphsink::conformance {
namespace {

constexpr std::string_view kPlaceholderRule =
    "an edge or an edge's tombstone creates each missing endpoint as a placeholder: version -1, "
    "and nothing else";
constexpr std::string_view kIdentityRule =
    "an edge is identified by its type, both endpoints and id together; do not key it by fewer";
constexpr std::string_view kTombstoneRule =
    "a tombstone marks its element deleted and keeps it, even one that was absent; never remove an "
    "element, or a late delta revives it";
constexpr std::string_view kExactRule =
    "numbers must keep their type and exact value; do not pass 64-bit integers through a double";

bool AnySent(const History& sent, const auto& test) {
  return std::ranges::any_of(sent | std::views::join, test);
}

// Whether the row could be mistaken for another edge that was sent.
bool HasTwin(const Row& row, const History& sent) {
  return !row.is_node() && AnySent(sent, [&](const Row& other) {
    return !other.is_node() && other.identity() != row.identity() &&
           (other.id == row.id || (other.from == row.from && other.to == row.to));
  });
}

std::string_view WhyAbsent(const Row& expected, const History& sent) {
  if (expected.version == kPlaceholderVersion) return kPlaceholderRule;
  if (HasTwin(expected, sent)) return kIdentityRule;
  if (expected.deleted) return kTombstoneRule;
  if (AnySent(sent, [&](const Row& row) {
        return row.id == expected.id && row.element != expected.element;
      })) {
    return "nodes and edges are separate id spaces";
  }
  if (!expected.is_node() &&
      AnySent(sent, [](const Row& row) { return row.deleted && row.is_node(); })) {
    return "a node's tombstone leaves its edges in the store";
  }
  return "the element is missing; every row that is not stale must be stored, under its exact id";
}

std::string_view WhyOtherVersion(const Row& expected, const Row& found, const History& sent) {
  if (static_cast<double>(expected.version) == static_cast<double>(found.version)) {
    return "versions are 64-bit integers; do not pass them through a double";
  }
  if (expected.version == kPlaceholderVersion) return kPlaceholderRule;
  if (found.version == kPlaceholderVersion) {
    return "a placeholder never overwrites a node, and a node's first delta replaces it, even at "
           "version 0";
  }
  if (HasTwin(expected, sent)) return kIdentityRule;
  return "the highest version must win: apply a row only if its version is above the stored one, "
         "and compare and write under one lock";
}

std::string_view WhyOtherProperties(const Row& expected, const Row& found) {
  const auto wanted = TypedProperties(expected.properties);
  const auto got = TypedProperties(found.properties);
  if (got.size() > wanted.size()) {
    return expected.deleted ? "a tombstone clears the properties"
                            : "properties are replaced whole by each row; do not merge them";
  }
  for (const auto& [name, value] : wanted) {
    if (got.contains(name) && got.at(name) != value && value.starts_with("number"))
      return kExactRule;
  }
  return "properties must come back as one JSON object, with every name and value unaltered";
}

std::string_view WhyDifferent(const Row& expected, const Row& found, const History& sent) {
  if (expected.version != found.version) return WhyOtherVersion(expected, found, sent);
  if (AnySent(sent, [&](const Row& row) { return SameState(row, found); })) {
    return "on a tie the first stays: apply a row only if its version is higher (>, not >=)";
  }
  if (expected.version == kPlaceholderVersion) return kPlaceholderRule;
  if (expected.deleted != found.deleted) {
    return "the deleted mark is set by a tombstone and cleared by a newer delta";
  }
  if (expected.shape != found.shape) {
    return expected.deleted ? "a tombstone clears the labels"
                            : "labels are replaced whole by each row; do not merge them";
  }
  return WhyOtherProperties(expected, found);
}

}  // namespace

std::vector<std::string> List(const History& sent) {
  constexpr size_t kMostListed = 14;
  std::vector<std::string> lines;
  size_t rows = 0;
  for (size_t batch = 0; batch < sent.size(); ++batch) {
    for (const Row& row : sent[batch]) {
      if (++rows <= kMostListed)
        lines.push_back(absl::StrCat("batch ", batch + 1, ": ", Show(row)));
    }
  }
  if (rows > kMostListed) lines.push_back(absl::StrCat("and ", rows - kMostListed, " more"));
  return lines;
}

std::optional<Failure> Compare(Rows expected, const Rows& found, const History& sent) {
  const auto failure = [&](std::string_view why, std::string wanted, std::string got) {
    return Failure{std::string(why), List(sent), std::move(wanted), std::move(got)};
  };

  std::map<Row::Identity, const Row*> unmatched;
  for (const Row& row : found) {
    if (unmatched.emplace(row.identity(), &row).second) continue;
    return failure("the store has one element twice; make its identity unique", "it once",
                   Show(row) + ", twice");
  }
  // A wrong placeholder often only follows from a mistake about its edge.
  std::ranges::stable_partition(expected,
                                [](const Row& row) { return row.version != kPlaceholderVersion; });
  for (const Row& row : expected) {
    const auto match = unmatched.extract(row.identity());
    if (!match) return failure(WhyAbsent(row, sent), Show(row), "nothing");
    const Row& got = *match.mapped();
    if (!SameState(row, got)) return failure(WhyDifferent(row, got, sent), Show(row), Show(got));
  }
  if (unmatched.empty()) return std::nullopt;
  const Row& extra = *unmatched.begin()->second;
  return failure(
      HasTwin(extra, sent) ? kIdentityRule : "the answer has an element that it must not",
      "nothing", Show(extra));
}

}  // namespace graphsink::conformance
