#include "absl/strings/str_cat.h"
#include "conformance/checks.h"
#include "delta/printable.h"

namespace graphsink::conformance {
namespace {

std::string Show(const std::optional<Checkpoint>& checkpoint) {
  if (!checkpoint) return "no checkpoint";
  return absl::StrCat("position ", checkpoint->position.offset, ", mark ",
                      checkpoint->position.mark, ", source_name ", Quoted(checkpoint->source_name));
}

// A trial that keeps a list of the ranges that it has sent.
class RangeTrial : public Trial {
 public:
  using Trial::Trial;

  // Sends one batch, which must end with `code`.
  Verdict Answers(absl::StatusCode code, const std::vector<Range>& ranges, std::string_view why,
                  const Rows& rows = {}) {
    ++batches_;
    for (const Range& range : ranges) {
      const CheckpointKey& key = range.to.key;
      sent_.push_back(absl::StrCat("batch ", batches_, ": [", range.from, ", ",
                                   range.to.position.offset, ") of partition ", key.partition,
                                   ", sink ", key.sink_name, " version ", key.sink_version));
    }
    const absl::Status status = Call(rows, ranges).status();
    if (status.code() == code) return std::nullopt;
    return Failure{std::string(why), sent_, absl::StatusCodeToString(code),
                   Printable(status.ToString())};
  }

  Verdict Takes(const std::vector<Range>& ranges, const Rows& rows = {}) {
    return Answers(
        absl::StatusCode::kOk, ranges,
        "a range that starts at or before its checkpoint must be taken, even with no rows", rows);
  }

  Verdict Reports(const Checkpoint& expected, std::string_view why) {
    const absl::StatusOr<std::optional<Checkpoint>> found = CheckpointOf(expected.key);
    if (!found.ok()) return Expect(found.status(), "Status");
    if (Show(*found) == Show(expected)) return std::nullopt;
    return Failure{std::string(why), sent_, Show(expected), Show(*found)};
  }

 private:
  std::vector<std::string> sent_;
  int batches_ = 0;
};

constexpr absl::StatusCode kBehind = absl::StatusCode::kFailedPrecondition;
constexpr std::string_view kGapRule =
    "a range that starts past its checkpoint means that the store has lost data: answer "
    "FAILED_PRECONDITION. An absent checkpoint is at 0";

Verdict ReturnedWhole(Subject& subject) {
  RangeTrial trial(subject);
  Range range = trial.RangeOf(0, 0, (int64_t{1} << 53) + 1);
  range.to.position.mark = std::numeric_limits<int64_t>::min() + 1;
  range.to.source_name = "it's žluť";
  if (Verdict verdict = trial.Takes({range}, {Node("a", 1)})) return verdict;
  return trial.Reports(range.to, "Status must return each range's checkpoint, whole and exact");
}

Verdict MovesWithoutRows(Subject& subject) {
  RangeTrial trial(subject);
  if (Verdict verdict = trial.Takes({trial.RangeOf(0, 0, 5)})) return verdict;
  if (Verdict verdict = trial.Takes({trial.RangeOf(0, 5, 9)})) return verdict;
  return trial.Reports(trial.RangeOf(0, 5, 9).to, "a batch with no rows moves its checkpoints too");
}

Verdict KeepsTheHigher(Subject& subject) {
  RangeTrial trial(subject);
  Range high = trial.RangeOf(0, 5, 20);
  high.to.position.mark = 7;
  for (const Range& range : {trial.RangeOf(0, 0, 10), high, trial.RangeOf(0, 3, 9)}) {
    if (Verdict verdict = trial.Takes({range})) return verdict;
  }
  return trial.Reports(high.to, "keep the checkpoint with the higher position, and its mark");
}

Verdict KeyedByAllFour(Subject& subject) {
  RangeTrial trial(subject);
  std::vector<Range> ranges;
  for (int64_t position = 5; position > 0; --position)
    ranges.push_back(trial.RangeOf(0, 0, position));
  ranges[1].to.key.sink_name += "2";
  ++ranges[2].to.key.sink_version;
  ranges[3].to.key.source_id += "2";
  ++ranges[4].to.key.partition;
  Verdict verdict = trial.Takes(ranges);
  for (size_t i = 0; !verdict && i < ranges.size(); ++i) {
    verdict = trial.Reports(ranges[i].to,
                            "save every range's checkpoint, under all four fields of its key");
  }
  return verdict;
}

Verdict RefusesAGap(Subject& subject) {
  RangeTrial trial(subject);
  if (Verdict verdict = trial.Answers(kBehind, {trial.RangeOf(0, 1, 5)}, kGapRule)) return verdict;
  if (Verdict verdict = trial.Takes({trial.RangeOf(0, 0, 5)})) return verdict;
  const std::vector<Range> one_gap = {trial.RangeOf(0, 5, 8), trial.RangeOf(1, 2, 4)};
  if (Verdict verdict = trial.Answers(kBehind, one_gap, kGapRule)) return verdict;
  if (Verdict verdict = trial.Answers(kBehind, {trial.RangeOf(0, 6, 7)}, kGapRule)) return verdict;
  return trial.Reports(trial.RangeOf(0, 0, 5).to, "a batch that is refused moves no checkpoint");
}

Verdict AGapAppliesNothing(Subject& subject) {
  RangeTrial trial(subject);
  const Rows rows = {Node("a", 1), Edge("e", 1, "a", "T", "b")};
  const std::vector<Range> ranges = {trial.RangeOf(0, 0, 1), trial.RangeOf(1, 3, 4)};
  if (Verdict verdict = trial.Answers(kBehind, ranges, kGapRule, rows)) return verdict;
  Verdict verdict = trial.Check(rows);
  if (verdict) verdict->why = "check every range before applying any row";
  return verdict;
}

// The sidecar cuts batches anew after a failure, so a range may overlap what was applied.
Verdict AnOverlapIsApplied(Subject& subject) {
  RangeTrial trial(subject);
  const Rows rows = {Node("a", 1)};
  if (Verdict verdict = trial.Takes({trial.RangeOf(0, 0, 5)})) return verdict;
  if (Verdict verdict = trial.Takes({trial.RangeOf(0, 2, 5), trial.RangeOf(1, 0, 1)}, rows)) {
    return verdict;
  }
  trial.Mirror(rows);
  Verdict verdict = trial.Check(rows);
  if (verdict) verdict->why = "apply a batch's rows even if one of its ranges was seen before";
  return verdict;
}

}  // namespace

Checks CheckpointChecks() {
  using enum Check::Needs;
  return {
      {"a checkpoint is returned whole", kStoreOnly, ReturnedWhole},
      {"a batch with no rows moves the checkpoint", kStoreOnly, MovesWithoutRows},
      {"a checkpoint never goes back", kStoreOnly, KeepsTheHigher},
      {"checkpoints are kept apart by their whole key", kStoreOnly, KeyedByAllFour},
      {"a gap is refused", kStoreOnly, RefusesAGap},
      {"a batch with a gap applies nothing", kReader, AGapAppliesNothing},
      {"a batch that overlaps is applied", kReader, AnOverlapIsApplied},
  };
}

}  // namespace graphsink::conformance
