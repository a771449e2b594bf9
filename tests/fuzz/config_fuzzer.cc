// The input is the file of --config, for a command with a flag of each kind that `run` has.

#include <CLI/CLI.hpp>
#include <optional>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/config.h"
#include "fuzz/oracles.h"

namespace graphsink::fuzz {
namespace {

// Nothing if the file is refused. Any other exception would end the real program too.
std::optional<std::string> SettingsOf(std::string_view text) {
  CLI::App app;
  std::string brokers;
  int version = 0;
  bool once = false;
  std::vector<std::string> topics;
  std::vector<std::string> kafka;
  app.add_option("--brokers", brokers);
  app.add_option("--sink-version", version);
  app.add_flag("--once", once);
  app.add_option("--topic", topics)->delimiter(',');
  app.add_option("--kafka", kafka);
  try {
    cli::FillFromFile(app, MemoryFile(text).path());
  } catch (const CLI::ValidationError&) {
    return std::nullopt;
  }
  return absl::StrCat(brokers, "\n", version, "\n", once, "\n", absl::StrJoin(topics, "\n"), "\n",
                      absl::StrJoin(kafka, "\n"));
}

void Fuzz(std::string_view text) {
  if (const std::optional<std::string> settings = SettingsOf(text)) {
    CHECK_EQ(SettingsOf(AsOnWindows(text)).value_or("refused"), *settings);
  }
}

}  // namespace
}  // namespace graphsink::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  graphsink::fuzz::Fuzz(graphsink::fuzz::TextOf(data, size));
  return 0;
}
