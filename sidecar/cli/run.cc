#include "cli/run.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/heap.h"
#include "cli/logging.h"
#include "cli/parts.h"
#include "cli/signals.h"
#include "delta/printable.h"
#include "service/http_server.h"
#include "service/services.h"
#include "tools/export.h"

namespace graphsink::cli {
namespace {

// "3 applied, 0 stale, 0 passed over", and the rarer counts if there are any.
std::string Summary(const Counts& counts) {
  constexpr size_t kAlwaysShown = 3;
  std::vector<std::string> parts;
  for (const CountField& field : kCountFields) {
    if (parts.size() >= kAlwaysShown && counts.*field.member == 0) continue;
    parts.push_back(
        absl::StrCat(counts.*field.member, " ", absl::StrReplaceAll(field.name, {{"_", " "}})));
  }
  return absl::StrJoin(parts, ", ");
}

absl::Status Conclude(Pipeline::Ending ending, const SinkStatus& status, bool once) {
  const bool well = !status.stream_at_risk && (ending == Pipeline::Ending::kApplied ||
                                               (ending == Pipeline::Ending::kStopped && !once));
  LOG(INFO) << (well ? "done: " : "stopped: ") << Summary(status.counts);
  if (well) return absl::OkStatus();
  if (status.stream_at_risk) return absl::DataLossError(kStreamAtRisk);
  return absl::AbortedError(absl::StrCat("not everything was applied: ", Obstacle(status)));
}

// A run that is meant to end must not wait for ever on such a command.
StoreProcess::OnExit StopIfItNeverServes(std::weak_ptr<Pipeline> weak) {
  return [weak = std::move(weak)](int short_lives) {
    constexpr int kMostFailedStarts = 5;
    const std::shared_ptr<Pipeline> pipeline = weak.lock();
    if (short_lives < kMostFailedStarts || !pipeline) return;
    const SinkStatus status = pipeline->Status();
    const bool never_consumed = !status.consumer_problem.text.empty() && status.store.calls == 0;
    if (!status.store.report || never_consumed) pipeline->RequestStop();
  };
}

// Given the status before and after an export.
absl::Status CheckNothingWasLost(const SinkStatus& before, const SinkStatus& after) {
  if (!after.store.problem.text.empty()) return absl::UnavailableError(after.store.problem.text);
  if (std::ranges::none_of(before.partitions, &PartitionStatus::refilling) &&
      after.store.rewinds == before.store.rewinds &&
      after.stream_at_risk == before.stream_at_risk) {
    return absl::OkStatus();
  }
  return absl::DataLossError("the store lost data before it was exported; run again");
}

std::string SourcesOf(const RunOptions& options) {
  std::vector<std::string> names = options.topics.topics;
  if (!options.file.empty()) names.push_back(options.file);
  if (options.pipeline.sink.push) names.emplace_back(kPushSource);
  return Printable(absl::StrJoin(names, ", "));
}

// Runs the pipeline, exports the store, and ends the pipeline's threads.
absl::Status RunToTheEnd(Pipeline& pipeline, GraphReader& reader, const RunOptions& options) {
  const IdleTrimmer trimmer([&] { return pipeline.Status().rate == 0; });
  const StopSignal signal([&] { pipeline.RequestStop(); });
  const absl::StatusOr<Pipeline::Ending> ending = pipeline.Run();
  const SinkStatus last = pipeline.Status();
  absl::Status result =
      ending.ok() ? Conclude(*ending, last, options.pipeline.once) : ending.status();
  absl::Status exported;
  if (ending.ok() && !options.export_path.empty()) {
    exported = Export(reader, {.include_deleted = true}, options.export_path,
                      [&] { return CheckNothingWasLost(last, pipeline.FreshStatus()); });
  }
  pipeline.Shutdown();
  reader.Cancel();
  if (!exported.ok() && !result.ok()) LOG(ERROR) << "no export: " << exported.message();
  result.Update(exported);
  return result;
}

}  // namespace

absl::Status RunSidecar(RunOptions options) {
  HoldStopSignals();
  if (!options.export_path.empty()) {
    if (absl::Status status = CheckExportPath(options.export_path); !status.ok()) return status;
  }
  Parts parts;
  if (absl::Status status = parts.Open(options); !status.ok()) return status;

  Metrics metrics(options.pipeline.sink.name);
  options.pipeline.log = Log;
  if (options.http)
    options.pipeline.on_call = [&](const CallSample& call) { metrics.Observe(call); };
  const auto pipeline = std::make_shared<Pipeline>(options.pipeline, parts.ForPipeline());
  PushIntake intake(*pipeline, *parts.decoding, options.store_timeout);
  PushIntake* const pushes = options.pipeline.sink.push ? &intake : nullptr;

  const auto server = rpc::Server::Start(
      options.listen,
      {NewSinkService(parts.identity, *pipeline, *parts.reader, pushes, rpc::Guard(options.listen)),
       NewReaderService(*parts.reader)},
      [&] { return pipeline->Ready(); });
  if (!server.ok() && !options.listen_optional) return server.status();
  absl::StatusOr<std::unique_ptr<HttpServer>> http = nullptr;
  if (options.http) {
    http = HttpServer::Start(*options.http,
                             {.pipeline = *pipeline, .metrics = metrics, .pushes = pushes});
    if (!http.ok()) return http.status();
  }

  if (parts.process) {
    const auto on_exit = options.pipeline.once ? StopIfItNeverServes(pipeline) : [](int) {};
    if (absl::Status status = parts.process->Start(on_exit); !status.ok()) return status;
  }
  LOG(INFO) << "reading " << SourcesOf(options) << " into " << parts.identity.store_address << "; "
            << (*http ? absl::StrCat("HTTP at ", (*http)->address(), "; ") : "")
            << (server.ok() ? "status at " + Printable((*server)->address())
                            : "no status, since " + options.listen.text + " is in use");
  return RunToTheEnd(*pipeline, *parts.reader, options);
}

}  // namespace graphsink::cli
