#include "conformance/history.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "core/backoff.h"

namespace graphsink::conformance {
namespace {

constexpr Duration kShrinkTime = std::chrono::seconds(3);

Verdict Play(Subject& subject, const History& history) {
  Trial trial(subject);
  Rows so_far;
  for (const Rows& rows : history) {
    so_far.insert(so_far.end(), rows.begin(), rows.end());
    if (Verdict verdict = trial.Send(rows)) return verdict;
    if (Verdict verdict = trial.Check(so_far)) return verdict;
  }
  return std::nullopt;
}

size_t CountRows(const History& history) {
  return std::ranges::distance(history | std::views::join);
}

// The history without `count` rows from the one at `first`, counted through its batches.
History Without(const History& history, size_t first, size_t count) {
  History rest;
  size_t index = 0;
  for (const Rows& rows : history) {
    Rows kept;
    for (const Row& row : rows) {
      if (index < first || index >= first + count) kept.push_back(row);
      ++index;
    }
    if (!kept.empty()) rest.push_back(std::move(kept));
  }
  return rest;
}

}  // namespace

Verdict RunHistory(Subject& subject, const History& history) {
  Verdict verdict = Play(subject, history);
  if (!verdict) return verdict;
  History smallest = history;
  const Instant deadline = Clock::now() + kShrinkTime;
  for (size_t count = std::max<size_t>(1, CountRows(smallest) / 2); count > 0;) {
    const size_t before = CountRows(smallest);
    for (size_t first = 0; first < CountRows(smallest) && Clock::now() < deadline;) {
      History candidate = Without(smallest, first, count);
      if (Verdict smaller = Play(subject, candidate); smaller && smaller->why == verdict->why) {
        smallest = std::move(candidate);
        verdict = std::move(smaller);
      } else {
        first += count;
      }
    }
    if (count > 1 || CountRows(smallest) == before) count /= 2;
  }
  return verdict;
}

History RandomHistory(std::mt19937_64& random) {
  const auto pick = [&](std::initializer_list<const char*> choices) -> std::string {
    return std::data(choices)[random() % choices.size()];
  };
  const auto properties = [&] {
    const std::string name = pick({"p", "q", "r"});
    const std::string value = pick({"1", "-2.5", "true", R"("text")", "[1,2]", "9007199254740993"});
    return random() % 4 == 0 ? "{}" : absl::StrCat("{\"", name, "\":", value, "}");
  };
  constexpr size_t kBatches = 8;
  constexpr size_t kMostRows = 8;
  constexpr size_t kVersions = 7;

  History history(kBatches);
  for (Rows& rows : history) {
    for (size_t count = 1 + random() % kMostRows; count > 0; --count) {
      // Braces fix the order of the draws, so a seed means the same with any compiler.
      const std::array ids{pick({"a", "b", "c"}), pick({"a", "b", "c", "d"}), pick({"a", "e"})};
      const std::array shapes{pick({"", "A", "B", "A:B"}), pick({"T", "U"}), properties()};
      const auto version = static_cast<int64_t>(random() % kVersions);
      Row row = random() % 2 == 0 ? Node(ids[0], version, shapes[0], shapes[2])
                                  : Edge(ids[2], version, ids[0], shapes[1], ids[1], shapes[2]);
      if (random() % 4 == 0) row = Dead(row);
      // A batch has one row an element, and a report should show what the store was really sent.
      if (!std::ranges::contains(rows, row.identity(), &Row::identity)) rows.push_back(row);
    }
  }
  return history;
}

}  // namespace graphsink::conformance
