#include <iostream>
#include <memory>

#include "cli/commands.h"
#include "cli/flags.h"
#include "tools/control.h"
#include "tools/tail.h"

// The commands that wait for, watch and steer a running sidecar.
namespace graphsink::cli {
namespace {

struct Flags {
  rpc::Address address;
  WaitGoal goal;
  bool refused_only = false;
};

std::shared_ptr<Flags> NewFlags(CLI::App& app) {
  auto flags = std::make_shared<Flags>();
  AddSidecarAddress(app, flags->address);
  return flags;
}

// Returns --offset.
CLI::Option* AddRecord(CLI::App& app, WaitGoal& goal) {
  CLI::Option* offset =
      app.add_option("--offset", goal.offset, "The record's offset")->check(CLI::NonNegativeNumber);
  app.add_option("--topic", goal.partition.source, "Its topic [the only one]")
      ->type_name("NAME")
      ->needs(offset);
  CLI::Option* partition = app.add_option("--partition", goal.partition.number, "Its partition")
                               ->check(CLI::NonNegativeNumber)
                               ->needs(offset);
  return offset->needs(partition);
}

Action PauseOrResume(CLI::App& app, bool paused) {
  return [flags = NewFlags(app), paused](const StoreCommand&) {
    absl::Status status = AskToPause(flags->address, paused);
    if (status.ok()) std::cout << (paused ? "paused\n" : "resumed\n");
    return status;
  };
}

}  // namespace

Action WaitCommand(CLI::App& app) {
  const auto flags = NewFlags(app);
  WaitGoal& goal = flags->goal;
  CLI::Option* offset = AddRecord(app, goal);
  const auto not_empty = [](const std::string& id) {
    return id.empty() ? "an id is not empty" : "";
  };
  CLI::Option* node = app.add_option("--node", goal.node_id, "A node's id")->excludes(offset);
  CLI::Option* edge =
      app.add_option("--edge", goal.edge_id, "An edge's id")->excludes(offset, node);
  for (CLI::Option* element : {node, edge}) element->type_name("ID")->check(not_empty);
  CLI::Option* version =
      app.add_option("--version", goal.version, "The least version of that element [0]");
  AddDuration(
      app, "--timeout", [&goal](Duration timeout) { goal.timeout = timeout; },
      "Exit 1 after this long [1m]");
  app.footer("With no record or element, it waits for everything that is published so far.");
  return [=](const StoreCommand&) {
    if (version->count() > 0 && node->count() + edge->count() == 0) {
      return absl::InvalidArgumentError("--version needs --node or --edge");
    }
    return AskToWait(flags->address, flags->goal);
  };
}

Action TailCommand(CLI::App& app) {
  const auto flags = NewFlags(app);
  app.add_flag("--refused", flags->refused_only, "Leave out what is applied");
  return [flags](const StoreCommand&) { return PrintTail(flags->address, flags->refused_only); };
}

Action SkipCommand(CLI::App& app) {
  const auto flags = NewFlags(app);
  AddRecord(app, flags->goal)->required();
  return [flags](const StoreCommand&) {
    const absl::StatusOr<std::string> done =
        AskToSkip(flags->address, flags->goal.partition, flags->goal.offset.value_or(0));
    if (done.ok()) std::cout << *done;
    return done.status();
  };
}

Action PauseCommand(CLI::App& app) { return PauseOrResume(app, true); }

Action ResumeCommand(CLI::App& app) { return PauseOrResume(app, false); }

}  // namespace graphsink::cli
