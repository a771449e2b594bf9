#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "cli/commands.h"
#include "cli/config.h"
#include "cli/heap.h"
#include "cli/logging.h"
#include "delta/printable.h"

namespace graphsink::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kUsedWrongly = 2;

struct Command {
  std::string_view name;
  std::string_view summary;
  Action (*declare)(CLI::App&);
  bool starts_a_store = false;
};

constexpr auto kCommands = std::to_array<Command>({
    {"run", "Keep a store in step with Kafka topics or a file", RunCommand, true},
    {"serve-store", "Serve the in-memory store to a sidecar", ServeStoreCommand},
    {"status", "Show how far behind a sidecar is, and what it is failing on", StatusCommand},
    {"wait", "Wait until a record, an element or everything so far is applied", WaitCommand},
    {"tail", "Print what a sidecar applies and refuses, as it happens", TailCommand},
    {"skip", "Pass the record that a partition is held on", SkipCommand},
    {"pause", "Make a sidecar send its store nothing", PauseCommand},
    {"resume", "End a pause", ResumeCommand},
    {"get", "Print elements by id", GetCommand},
    {"neighbors", "Print the nodes and edges around a node", NeighborsCommand},
    {"export", "Print the whole store as JSON Lines", ExportCommand},
    {"validate", "Report every bad line of a file of deltas", ValidateCommand},
    {"publish", "Write a file of deltas to a topic", PublishCommand},
    {"topic declare", "Create a topic compacted, or make it compacted", TopicDeclareCommand},
    {"verify", "Prove that a store equals its topic, or audit the topic", VerifyCommand, true},
    {"conformance", "Test a store against the protocol", ConformanceCommand, true},
});

int Fail(int code, std::string_view message) {
  PrintFailure(message);
  return code;
}

void PrintUsage(std::ostream& out) {
  out << "graphsink keeps a graph store in step with a Kafka topic of graph deltas.\n\n"
         "Usage: graphsink COMMAND [OPTIONS]\n\n";
  for (const Command& command : kCommands) {
    out << absl::StrFormat("  %-15s%s\n", command.name, command.summary);
  }
  out << "\n`graphsink COMMAND --help` lists a command's options.\n";
}

// An unknown flag is named before anything else is complained of, and without what may be its
// value.
void Parse(CLI::App& app, std::vector<std::string> arguments, bool starts_a_store) {
  const auto refuse_extras = [&] {
    for (const std::string& extra : app.remaining()) {
      if (extra == "--") continue;
      const CLI::Option* kafka = app.get_option_no_throw("--kafka");
      if (kafka != nullptr && kafka->count() > 0 && !extra.starts_with("--")) {
        throw CLI::ValidationError(
            "unexpected argument, not shown in case it is part of a secret; put quotes around a "
            "--kafka setting that has spaces");
      }
      const std::string shown = Quoted(extra.substr(0, extra.find('=')));
      if (extra.starts_with('-')) throw CLI::ValidationError("unknown flag " + shown);
      throw CLI::ValidationError(
          absl::StrCat("unexpected argument ", shown,
                       starts_a_store ? "; a command to start goes after --" : ""));
    }
  };
  app.allow_extras();
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::RequiredError&) {
    refuse_extras();
    throw;
  }
  refuse_extras();
}

int Execute(const Command& command, std::vector<std::string> arguments) {
  const std::string name = absl::StrCat("graphsink ", command.name);
  CLI::App app(std::string(command.summary), name);
  const Action action = command.declare(app);
  try {
    StoreCommand store_command;
    const auto dashes = std::ranges::find(arguments, "--");
    if (command.starts_a_store && dashes != arguments.end()) {
      store_command.assign(dashes + 1, arguments.end());
      if (store_command.empty()) throw CLI::ValidationError("give the store's command after --");
      arguments.erase(dashes, arguments.end());
    }
    Parse(app, std::move(arguments), command.starts_a_store);
    FillKafkaFromVariables(app);
    const absl::Status status = action(store_command);
    if (status.ok()) return std::cout.flush() ? 0 : Fail(kFailed, "cannot write standard output");
    return Fail(absl::IsInvalidArgument(status) ? kUsedWrongly : kFailed, status.message());
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    return Fail(kUsedWrongly, absl::StrCat(error.what(), "; see `", name, " --help`"));
  }
}

int Main(std::vector<std::string> arguments) {
  if (arguments.empty()) {
    PrintUsage(std::cerr);
    return kUsedWrongly;
  }
  if (arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  for (const Command& command : kCommands) {
    const std::vector<std::string> words = absl::StrSplit(command.name, ' ');
    const auto [word, rest] = std::ranges::mismatch(words, arguments);
    if (word == words.end()) return Execute(command, {rest, arguments.end()});
  }
  if (arguments.front() == "topic")
    return Fail(kUsedWrongly, "did you mean `graphsink topic declare`?");
  if (arguments.front() == "--version") {
    std::cout << "graphsink " << GRAPHSINK_VERSION << '\n';
    return 0;
  }
  if (arguments.back() == "--help" || arguments.back() == "-h") {
    PrintUsage(std::cout);
    return 0;
  }
  return Fail(kUsedWrongly, absl::StrCat("unknown command ", Quoted(arguments.front()),
                                         "; see `graphsink --help`"));
}

}  // namespace
}  // namespace graphsink::cli

int main(int argc, char** argv) {
  graphsink::cli::KeepFreedMemory();
  graphsink::cli::StartLogging();
  try {
    return graphsink::cli::Main({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    return graphsink::cli::Fail(graphsink::cli::kFailed, error.what());
  }
}
