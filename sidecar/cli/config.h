#pragma once

#include <string>

namespace CLI {
class App;
}

// Where `run` gets the flags that its command line left out. A flag that has a value keeps it, but
// --kafka gathers settings from everywhere. Errors throw CLI::ValidationError and name their
// origin.
namespace graphsink::cli {

// --sink-version is GRAPHSINK_SINK_VERSION. An empty variable counts as unset.
void FillFromVariables(CLI::App& app);

// A TOML file, in which --sink-version is `sink-version` or `sink_version`.
void FillFromFile(CLI::App& app, const std::string& path);

}  // namespace graphsink::cli
