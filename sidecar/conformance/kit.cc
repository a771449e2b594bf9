#include "conformance/kit.h"

#include <atomic>
#include <fstream>
#include <random>
#include <thread>

#include "absl/strings/str_cat.h"
#include "conformance/checks.h"
#include "conformance/results.h"
#include "delta/printable.h"
#include "stores/remote_reader.h"
#include "stores/remote_store.h"
#include "stores/store_process.h"

namespace graphsink::conformance {
namespace {

using namespace std::chrono_literals;
using Outcome = Result::Outcome;

constexpr Duration kCallTimeout = 30s;
constexpr Duration kStartTimeout = 60s;
constexpr Duration kConnectTimeout = 5s;
constexpr int kMostFailedStarts = 3;

absl::StatusOr<StoreReport> AwaitServing(Store& store, Duration longest,
                                         const std::atomic<int>& exits) {
  const Instant deadline = Clock::now() + longest;
  for (const int exits_before = exits;; std::this_thread::sleep_for(20ms)) {
    absl::StatusOr<StoreReport> report = store.Status();
    if (report.ok() && report->serving) return report;
    if (exits - exits_before >= kMostFailedStarts) {
      return absl::UnavailableError("the store's command keeps ending before it serves");
    }
    if (Clock::now() < deadline && !absl::IsUnimplemented(report.status())) continue;
    if (!report.ok()) return report;
    return absl::UnavailableError(absl::StrCat("the store's Status does not say HEALTH_SERVING: ",
                                               Printable(report->detail)));
  }
}

bool HoldsData(const Subject& subject) {
  const StoreReport& report = subject.report;
  bool found = !report.checkpoints.empty() || report.node_count > 0 || report.edge_count > 0;
  if (found) return true;
  const auto stop_at_first = [&](const Elements& page) {
    found = !page.items().empty();
    return found ? absl::CancelledError() : absl::OkStatus();
  };
  // A scan that fails will fail its own check.
  subject.reader.Scan({.include_deleted = true}, stop_at_first).IgnoreError();
  return found;
}

std::vector<Result> RunChecks(Subject& subject, bool has_reader, std::ostream& out) {
  std::vector<Result> results;
  // The reader's come before the large batches, which would make each scan slow.
  for (const auto& [group, checks] : {std::pair("checkpoints", CheckpointChecks()),
                                      {"reader", ReaderChecks()},
                                      {"contract", ContractChecks()},
                                      {"faults", FaultChecks()}}) {
    for (const Check& check : checks) {
      Result& result = results.emplace_back(Result{.group = group, .name = check.name});
      const Instant started = Clock::now();
      if (check.needs != Check::Needs::kStoreOnly && !has_reader) {
        result.outcome = Outcome::kNotRun;
        result.failure.why = "the store does not serve GraphReader";
      } else if (check.needs == Check::Needs::kReaderAndCommand && !subject.kill_and_restart) {
        result.outcome = Outcome::kNotRun;
        result.failure.why = "give the store's command after --";
      } else if (Verdict verdict = check.run(subject)) {
        result.outcome = Outcome::kFailed;
        result.failure = *std::move(verdict);
      }
      result.time = Clock::now() - started;
      Print(result, out);
    }
  }
  return results;
}

absl::Status Test(Subject& subject, const Options& options, std::ostream& out) {
  if (!options.allow_data && HoldsData(subject)) {
    return absl::FailedPreconditionError(
        "the store already holds data, and the checks write elements that can never be removed; "
        "give it an empty one, or add --allow-data");
  }
  std::ofstream junit;
  if (!options.junit_path.empty()) junit.open(options.junit_path);
  const auto junit_error = [&] {
    return absl::ErrnoToStatus(errno, absl::StrCat("cannot write ", Quoted(options.junit_path)));
  };
  if (junit.fail()) return junit_error();

  const bool has_reader = !absl::IsUnimplemented(subject.reader.Get({}).status());
  const std::vector<Result> results = RunChecks(subject, has_reader, out);
  out << '\n' << Summary(results) << " (--seed " << subject.seed << ")\n" << std::flush;
  if (junit.is_open()) WriteJUnit(results, junit);
  if (junit.is_open() && !junit.flush()) return junit_error();

  if (std::ranges::contains(results, Outcome::kFailed, &Result::outcome)) {
    return absl::AbortedError("the store does not conform; one mistake can fail several checks");
  }
  if (has_reader) return absl::OkStatus();
  return absl::AbortedError("what the store holds could not be checked; implement GraphReader");
}

}  // namespace

absl::Status Run(const Options& options, std::ostream& out) {
  std::atomic<int> exits = 0;
  std::optional<StoreProcess> process;
  absl::StatusOr<rpc::Address> address = options.address.value_or(rpc::Address());
  if (!options.command.empty()) {
    address = process.emplace(options.command, /*stdout_to_stderr=*/true).Prepare(options.address);
    if (!address.ok()) return address.status();
    if (absl::Status status = process->Start([&](int) { ++exits; }); !status.ok()) return status;
  }
  const std::unique_ptr<Store> store = NewRemoteStore(*address, kCallTimeout);
  const std::unique_ptr<GraphReader> reader =
      NewRemoteReader(*address, "the store", Answers::kAsGiven);
  const absl::StatusOr<StoreReport> report =
      AwaitServing(*store, process ? kStartTimeout : kConnectTimeout, exits);
  if (!report.ok()) return report.status();

  Subject subject{.store = *store,
                  .reader = *reader,
                  .report = *report,
                  .durable = options.durable,
                  .seed = options.seed,
                  .run_number = std::random_device()()};
  if (process) {
    subject.kill_and_restart = [&] {
      process->Kill();
      return AwaitServing(*store, kStartTimeout, exits).status();
    };
  }
  return Test(subject, options, out);
}

}  // namespace graphsink::conformance
