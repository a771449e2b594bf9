#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace CLI {
class App;
}

namespace graphsink::cli {

// What follows `--`, for a command that starts a store.
using StoreCommand = std::vector<std::string>;

// Runs after the flags are parsed. INVALID_ARGUMENT means that the command was used wrongly.
using Action = std::function<absl::Status(const StoreCommand&)>;

// Each declares its flags on `app`, which outlives the action.
Action RunCommand(CLI::App& app);
Action ServeStoreCommand(CLI::App& app);
Action StatusCommand(CLI::App& app);
Action WaitCommand(CLI::App& app);
Action TailCommand(CLI::App& app);
Action SkipCommand(CLI::App& app);
Action PauseCommand(CLI::App& app);
Action ResumeCommand(CLI::App& app);
Action GetCommand(CLI::App& app);
Action NeighborsCommand(CLI::App& app);
Action ExportCommand(CLI::App& app);
Action ValidateCommand(CLI::App& app);
Action PublishCommand(CLI::App& app);
Action TopicDeclareCommand(CLI::App& app);
Action VerifyCommand(CLI::App& app);
Action ConformanceCommand(CLI::App& app);

}  // namespace graphsink::cli
