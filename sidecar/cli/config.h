#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace CLI {
class App;
}

// Where `run` gets the flags that its command line left out. A flag that has a value keeps it, but
// --kafka and --kafka-secret gather settings from everywhere. Errors throw CLI::ValidationError and
// name their origin.
namespace graphsink::cli {

// "sink-version" is GRAPHSINK_SINK_VERSION.
std::string VariableOf(std::string_view flag);

// `flag` is without its dashes.
void FillFlag(CLI::App& app, const std::string& flag, const std::vector<std::string>& values,
              const std::string& origin);

// Only --kafka and --kafka-secret, for any command that has them.
void FillKafkaFromVariables(CLI::App& app);

// Every other flag. An empty variable counts as unset.
void FillFromVariables(CLI::App& app);

// A TOML file, in which --sink-version is `sink-version` or `sink_version`.
void FillFromFile(CLI::App& app, const std::string& path);

}  // namespace graphsink::cli
