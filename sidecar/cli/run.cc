#include "cli/run.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/heap.h"
#include "cli/logging.h"
#include "cli/signals.h"
#include "decoders/delta_decoder.h"
#include "delta/printable.h"
#include "service/services.h"
#include "sources/file_source.h"
#include "sources/topic_source.h"
#include "stores/memory_store.h"
#include "stores/remote_reader.h"
#include "stores/remote_store.h"
#include "stores/store_process.h"
#include "tools/export.h"

namespace graphsink::cli {
namespace {

struct OpenStore {
  std::string address = "memory";
  std::shared_ptr<Store> store;
  std::shared_ptr<GraphReader> reader;
};

OpenStore Open(const std::optional<rpc::Address>& address, Duration timeout) {
  if (!address) {
    const auto memory = std::make_shared<MemoryStore>();
    return {.store = memory, .reader = memory};
  }
  return {.address = Printable(address->text),
          .store = NewRemoteStore(*address, timeout),
          .reader = NewRemoteReader(*address, "the store")};
}

absl::StatusOr<std::unique_ptr<Source>> OpenSource(const RunOptions& options) {
  if (options.file.empty()) return TopicSource::Open(options.topics);
  return FileSource::Open(options.file, options.pipeline.sink.version);
}

// The first thing that keeps the store from being complete.
std::string Obstacle(const SinkStatus& status) {
  if (!status.store.problem.text.empty()) return status.store.problem.text;
  for (const SourceStatus& source : status.sources) {
    if (!source.problem.text.empty()) return source.problem.text;
  }
  for (const PartitionStatus& partition : status.partitions) {
    if (partition.hold) return Describe(partition.id, partition.kind, partition.hold->fault);
  }
  if (!status.store.report) return "the store never answered; see what it has logged";
  if (status.sources.empty()) return "the source has not answered";
  return absl::StrCat("the lag is ", status.lag);
}

absl::Status Conclude(Pipeline::Ending ending, const SinkStatus& status, bool once) {
  const bool well = !status.stream_at_risk && (ending == Pipeline::Ending::kApplied ||
                                               (ending == Pipeline::Ending::kStopped && !once));
  LOG(INFO) << (well ? "done: " : "stopped: ") << status.counts.applied << " applied, "
            << status.counts.stale << " stale, " << status.counts.passed_over << " passed over";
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
    if (!pipeline->Status().store.report) pipeline->RequestStop();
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

}  // namespace

absl::Status RunSidecar(RunOptions options) {
  HoldStopSignals();
  if (!options.export_path.empty()) {
    if (absl::Status status = CheckExportPath(options.export_path); !status.ok()) return status;
  }
  const absl::StatusOr<std::unique_ptr<Source>> source = OpenSource(options);
  if (!source.ok()) return source.status();

  std::optional<StoreProcess> process;
  if (!options.store_command.empty()) {
    absl::StatusOr<rpc::Address> address =
        process.emplace(options.store_command, options.export_path == "-").Prepare(options.store);
    if (!address.ok()) return address.status();
    options.store = *std::move(address);
  }
  const OpenStore store = Open(options.store, options.store_timeout);

  options.pipeline.log = Log;
  const bool once = options.pipeline.once;
  const auto pipeline = std::make_shared<Pipeline>(
      options.pipeline, **source, [] { return std::make_unique<DeltaDecoder>(); }, *store.store);
  const SinkIdentity identity{.name = options.pipeline.sink.name,
                              .version = options.pipeline.sink.version,
                              .group = options.file.empty() ? options.topics.group : "",
                              .always_uses_group = options.topics.commit_if_private,
                              .store_address = store.address};
  const auto server = rpc::Server::Start(
      options.listen, {NewSinkService(identity, [&] { return pipeline->FreshStatus(); }),
                       NewReaderService(*store.reader)});
  if (!server.ok() && !options.listen_optional) return server.status();

  if (process) {
    const auto on_exit = once ? StopIfItNeverServes(pipeline) : [](int) {};
    if (absl::Status status = process->Start(on_exit); !status.ok()) return status;
  }
  LOG(INFO) << "reading "
            << Printable(options.file.empty() ? absl::StrJoin(options.topics.topics, ", ")
                                              : options.file)
            << " into " << store.address << "; "
            << (server.ok() ? "status at " + Printable((*server)->address())
                            : "no status, since " + options.listen.text + " is in use");

  const IdleTrimmer trimmer([&] { return pipeline->Status().rate == 0; });
  const StopSignal signal([&] { pipeline->RequestStop(); });
  const Pipeline::Ending ending = pipeline->Run();
  const SinkStatus last = pipeline->Status();
  absl::Status result = Conclude(ending, last, once);
  absl::Status exported;
  if (!options.export_path.empty()) {
    exported = Export(*store.reader, {.include_deleted = true}, options.export_path,
                      [&] { return CheckNothingWasLost(last, pipeline->FreshStatus()); });
  }
  pipeline->Shutdown();
  if (!exported.ok() && !result.ok()) LOG(ERROR) << "no export: " << exported.message();
  result.Update(exported);
  return result;
}

}  // namespace graphsink::cli
