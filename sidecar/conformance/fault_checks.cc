#include <algorithm>
#include <atomic>
#include <barrier>
#include <future>
#include <random>
#include <thread>

#include "absl/strings/str_cat.h"
#include "conformance/checks.h"
#include "core/scheduler.h"

namespace graphsink::conformance {
namespace {

using namespace std::chrono_literals;

// In each round every caller writes its own version of the same new elements. One writes a node
// that the others need a placeholder for, and half of them list the edges backwards.
Rows RaceRows(int round, int caller, size_t most) {
  const std::string properties = absl::StrCat(R"({"by":)", caller, "}");
  const auto id = [&](auto... parts) { return absl::StrCat(round, "-", parts...); };
  const int64_t version = 100 + caller;
  Rows rows = {Node(id("node"), version, absl::StrCat("L", caller), properties)};
  if (caller == 0) rows.push_back(Node(id(0), 0, "Real", properties));
  constexpr int kEdges = 6;
  for (int i = 0; i < kEdges; ++i) {
    const int end = caller % 2 == 0 ? i : kEdges - 1 - i;
    rows.push_back(Edge(id("edge"), version, id(end), "T", id(end + 1), properties));
  }
  rows.resize(std::min(rows.size(), most));
  return rows;
}

Verdict Races(Subject& subject) {
  constexpr int kRounds = 100;
  const int callers = LimitsFor(subject.report).calls;
  Trial trial(subject);
  const size_t most = trial.BatchRows(SIZE_MAX);
  std::barrier together(callers);
  const auto race = [&](int caller) {
    absl::Status status;
    for (int round = 0; round < kRounds; ++round) {
      together.arrive_and_wait();
      if (!status.ok()) continue;
      const Range range = trial.RangeOf(caller, round, round + 1);
      status = trial.Call(RaceRows(round, caller, most), {range}).status();
    }
    return status;
  };
  std::vector<std::future<absl::Status>> results;
  results.reserve(callers);
  for (int caller = 0; caller < callers; ++caller) {
    results.push_back(std::async(std::launch::async, race, caller));
  }
  absl::Status status;
  for (auto& result : results) status.Update(result.get());
  if (Verdict verdict = Expect(status, "ApplyDelta, beside other calls,")) return verdict;

  for (int round = 0; round < kRounds; ++round) {
    History calls;
    Rows all;
    for (int caller = 0; caller < callers; ++caller) {
      trial.Mirror(calls.emplace_back(RaceRows(round, caller, most)));
      all.insert(all.end(), calls.back().begin(), calls.back().end());
    }
    Verdict verdict = trial.Check(all);
    if (!verdict) continue;
    verdict->sent = List(calls);
    if (callers > 1) verdict->why = "these batches were sent at the same time; " + verdict->why;
    return verdict;
  }
  return std::nullopt;
}

// Sends batches of new elements on a thread of its own. Batch i covers [i, i + 1).
class Stream {
 public:
  explicit Stream(Subject& subject) : trial_(subject), rows_(trial_.BatchRows(2000)) {}

  void Start(int64_t batches) {
    sending_ = std::async(std::launch::async, [this, batches] {
      absl::Status status;
      while (status.ok() && acknowledged_ < batches && !stopping_) {
        const int64_t batch = acknowledged_;
        status = trial_.Call(RowsOf(batch), {trial_.RangeOf(0, batch, batch + 1)}).status();
        if (status.ok()) ++acknowledged_;
      }
      return status;
    });
  }

  [[nodiscard]] bool running() const { return sending_.wait_for(0s) != std::future_status::ready; }
  [[nodiscard]] int64_t acknowledged() const { return acknowledged_; }
  void RequestStop() { stopping_ = true; }
  absl::Status Join() { return sending_.get(); }

  absl::StatusOr<int64_t> Position() {
    const auto checkpoint = trial_.CheckpointOf(trial_.RangeOf(0, 0, 0).to.key);
    if (!checkpoint.ok()) return checkpoint.status();
    return checkpoint->value_or(Checkpoint()).position.offset;
  }

  // Checks the rows of batches [first, end), or only the first and last of each.
  Verdict Has(int64_t first, int64_t end, bool sample) {
    Rows rows;
    for (int64_t batch = first; batch < end; ++batch) {
      const Rows all = sample ? Rows{RowOf(batch, 0), RowOf(batch, rows_ - 1)} : RowsOf(batch);
      rows.insert(rows.end(), all.begin(), all.end());
    }
    trial_.Mirror(rows);
    Verdict verdict = trial_.Check(rows);
    if (verdict)
      verdict->sent = {absl::StrCat("batches of ", rows_, " new elements, one after another")};
    return verdict;
  }

 private:
  // The first row of a batch is a node and the last an edge, as a store is likely to write them.
  [[nodiscard]] Row RowOf(int64_t batch, size_t row) const {
    const std::string id = absl::StrCat(batch, "-", row);
    Row element = 2 * row < rows_ ? Node(id, 1, "A", R"({"p":1})")
                                  : Edge(id, 1, id + "-from", "T", id + "-to", R"({"p":1})");
    constexpr size_t kRowsForATombstone = 7;
    return row % kRowsForATombstone == 2 ? Dead(std::move(element)) : element;
  }

  [[nodiscard]] Rows RowsOf(int64_t batch) const {
    Rows rows;
    for (size_t row = 0; row < rows_; ++row) rows.push_back(RowOf(batch, row));
    return rows;
  }

  Trial trial_;
  const size_t rows_;
  std::atomic<int64_t> acknowledged_ = 0;
  std::atomic<bool> stopping_ = false;
  std::future<absl::Status> sending_;
};

Verdict AheadOfData(Verdict verdict, int64_t position, std::string_view when) {
  if (verdict && verdict->found == "nothing") {
    verdict->why = absl::StrCat(when, " the checkpoint was at ", position,
                                " without the rows before it: save checkpoints after the data, or "
                                "in its transaction");
  }
  return verdict;
}

Verdict CheckpointFollowsData(Subject& subject) {
  constexpr int64_t kBatches = 10;
  Stream stream(subject);
  stream.Start(kBatches);
  Verdict verdict;
  for (int64_t checked = 0; !verdict && stream.running();) {
    const absl::StatusOr<int64_t> position = stream.Position();
    verdict = Expect(position.status(), "Status, during an ApplyDelta,");
    if (verdict || *position <= checked || *position > kBatches) continue;
    verdict =
        AheadOfData(stream.Has(checked, *position, /*sample=*/true), *position, "during a call");
    checked = *position;
  }
  const absl::Status sent = stream.Join();
  if (!verdict) verdict = Expect(sent, "ApplyDelta");
  if (verdict) return verdict;
  return AheadOfData(stream.Has(0, kBatches, /*sample=*/true), kBatches, "after the last call");
}

// Sets `kept` if the store came back with a checkpoint.
Verdict KillOnce(Subject& subject, double share_of_a_call, bool& kept) {
  constexpr int64_t kBatchesBefore = 2;
  constexpr int64_t kMostBatches = 50;
  Stream stream(subject);
  const Instant started = Clock::now();
  stream.Start(kMostBatches);
  while (stream.running() && stream.acknowledged() < kBatchesBefore) {
    std::this_thread::sleep_for(200us);
  }
  if (stream.acknowledged() < kBatchesBefore) return Expect(stream.Join(), "ApplyDelta");
  std::this_thread::sleep_for((Clock::now() - started) / kBatchesBefore * share_of_a_call);
  stream.RequestStop();
  const absl::Status restarted = subject.kill_and_restart();
  stream.Join().IgnoreError();
  if (Verdict verdict = Expect(restarted, "a start after kill -9")) return verdict;

  const absl::StatusOr<int64_t> position = stream.Position();
  if (!position.ok()) return Expect(position.status(), "Status");
  kept = *position > 0;
  if (subject.durable && *position < stream.acknowledged()) {
    return Failure{.why = "a durable store commits rows and checkpoints before it answers OK",
                   .sent = {absl::StrCat(stream.acknowledged(),
                                         " batches that it acknowledged, "
                                         "then kill -9")},
                   .expected = absl::StrCat("a checkpoint at ", stream.acknowledged(), " or more"),
                   .found = absl::StrCat("a checkpoint at ", *position)};
  }
  return AheadOfData(stream.Has(0, std::min(*position, kMostBatches), /*sample=*/false), *position,
                     "after kill -9");
}

Verdict Kills(Subject& subject) {
  constexpr int kKills = 5;
  std::mt19937_64 random(subject.seed);
  // A store that comes back empty has shown all that it can.
  bool kept = true;
  for (int kill = 0; kill < kKills && kept; ++kill) {
    const double share = (kill + std::uniform_real_distribution()(random)) / kKills;
    if (Verdict verdict = KillOnce(subject, share, kept)) return verdict;
  }
  return std::nullopt;
}

}  // namespace

Checks FaultChecks() {
  using enum Check::Needs;
  return {{"races, up to the declared concurrency", kReader, Races},
          {"a checkpoint is never ahead of the data", kReader, CheckpointFollowsData},
          {"kill -9 and restart", kReaderAndCommand, Kills}};
}

}  // namespace graphsink::conformance
