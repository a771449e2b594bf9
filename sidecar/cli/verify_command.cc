#include <iostream>
#include <memory>
#include <optional>

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/security_flags.h"
#include "decoders/delta_decoder.h"
#include "decoders/mapping_decoder.h"
#include "stores/remote_reader.h"
#include "stores/remote_store.h"
#include "stores/store_process.h"
#include "tools/control.h"
#include "verify/audit.h"
#include "verify/await_checkpoints.h"
#include "verify/verify.h"

namespace graphsink::cli {
namespace {

using namespace std::chrono_literals;

struct Flags {
  kafka::Options kafka;
  std::vector<std::string> topics;
  std::string mapping;
  std::vector<RecordName> skips;
  rpc::Address sidecar;
  bool has_sidecar = false;
  rpc::Address store;
  bool repair = false;
  int64_t limit = 1000;
  Duration wait = 30s;
};

absl::StatusOr<verify::Report> ThroughSidecar(verify::Topics& topics, const Flags& flags) {
  const auto reader = NewRemoteReader(flags.sidecar, "the sidecar");
  const auto await = [&](const auto& /*ends*/) {
    return AskToWait(flags.sidecar, {.timeout = flags.wait});
  };
  return verify::Verify(topics, {.reader = *reader, .await = await}, flags.limit, std::cout);
}

absl::StatusOr<verify::Report> AtStore(verify::Topics& topics, const Flags& flags,
                                       const StoreCommand& command) {
  std::optional<StoreProcess> process;
  absl::StatusOr<rpc::Address> address = flags.store;
  if (!command.empty()) {
    process.emplace(command, /*stdout_to_stderr=*/true);
    address =
        process->Prepare(flags.store.text.empty() ? std::nullopt : std::optional(flags.store));
    if (!address.ok()) return address.status();
    if (absl::Status started = process->Start([](int) {}); !started.ok()) return started;
  }
  const auto store = NewRemoteStore(*address, 1min);
  const auto reader = NewRemoteReader(*address, "the store");
  const auto await = [&](const auto& ends) {
    return verify::AwaitCheckpoints(*store, ends, flags.wait);
  };
  return verify::Verify(
      topics, {.reader = *reader, .await = await, .repair = flags.repair ? store.get() : nullptr},
      flags.limit, std::cout);
}

absl::StatusOr<verify::Topics> OpenTopics(const Flags& flags) {
  if (flags.mapping.empty()) {
    return verify::Topics::Open(flags.kafka, flags.topics, std::make_unique<DeltaDecoder>());
  }
  const auto mapping = Mapping::Load(flags.mapping);
  if (!mapping.ok()) return mapping.status();
  const auto names = flags.topics.empty() ? (*mapping)->TopicsToRead() : flags.topics;
  if (!names.ok()) return names.status();
  if (absl::Status covered = (*mapping)->CheckTopics(*names); !covered.ok()) return covered;
  kafka::Options kafka = flags.kafka;
  kafka.read_headers = (*mapping)->needs_headers();
  return verify::Topics::Open(kafka, *names, std::make_unique<MappingDecoder>(*mapping));
}

absl::StatusOr<verify::Report> Check(const Flags& flags, const StoreCommand& command) {
  const bool has_store = !flags.store.text.empty() || !command.empty();
  if (has_store && flags.has_sidecar) {
    return absl::InvalidArgumentError("give --address or the store, not both");
  }
  if (flags.repair && !has_store) {
    return absl::InvalidArgumentError("--repair needs --store ADDRESS or -- COMMAND");
  }
  if (!flags.mapping.empty() && !has_store && !flags.has_sidecar) {
    return absl::InvalidArgumentError("an audit is for deltas; with --mapping, give a store");
  }
  absl::StatusOr<verify::Topics> topics = OpenTopics(flags);
  if (!topics.ok()) return topics.status();
  for (const RecordName& record : flags.skips) {
    if (absl::Status status = topics->Skip(record); !status.ok()) return status;
  }
  if (has_store) return AtStore(*topics, flags, command);
  if (flags.has_sidecar) return ThroughSidecar(*topics, flags);
  return verify::Audit(*topics, flags.limit, std::cout);
}

}  // namespace

Action VerifyCommand(CLI::App& app) {
  const auto flags = std::make_shared<Flags>();
  AddKafka(app, flags->kafka)->envname("GRAPHSINK_BROKERS")->required();
  AddTopics(app, flags->topics, "A topic that fills the store")->envname("GRAPHSINK_TOPIC");
  app.add_option("--mapping", flags->mapping, "The mapping that the topics' events go through")
      ->type_name("FILE")
      ->envname("GRAPHSINK_MAPPING");
  AddSkips(app, flags->skips)->envname("GRAPHSINK_SKIP");
  AddAddress(app, "--store", flags->store, "The store to check: unix:PATH or HOST:PORT");
  AddSidecarAddress(app, flags->sidecar);
  // Only the flag itself chooses between a check and an audit.
  CLI::Option* sidecar = app.get_option("--address")->envname("")->default_str("");
  sidecar->description("Check the store behind the sidecar at this address");
  app.add_flag("--repair", flags->repair, "Apply what the store is missing or behind on");
  app.add_option("--limit", flags->limit, "The most findings to list [1000]")
      ->check(UpTo(INT64_MAX));
  AddDuration(
      app, "--wait", [flags = flags.get()](Duration wait) { flags->wait = wait; },
      "How long to wait for a store that is behind [30s]");
  app.usage("Usage: graphsink verify [OPTIONS] [-- COMMAND...]");
  app.footer("COMMAND is started as the store. With no store, it audits the topics.");

  return [flags, sidecar, secure = AddStoreClientSecurity(app)](const StoreCommand& command) {
    if (!flags->store.text.empty()) secure(flags->store);
    flags->has_sidecar = sidecar->count() > 0;
    const absl::StatusOr<verify::Report> report = Check(*flags, command);
    if (!report.ok()) return report.status();
    std::cout << std::flush;
    if (!report->passed) return absl::AbortedError(report->summary);
    std::cerr << "graphsink: " << report->summary << '\n';
    return absl::OkStatus();
  };
}

}  // namespace graphsink::cli
