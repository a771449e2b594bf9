#include "cli/config.h"

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <set>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "cli/toml_text.h"
#include "delta/printable.h"
#include "sources/line_format.h"
#include "sources/line_reader.h"

namespace graphsink::cli {
namespace {

bool IsKafka(std::string_view flag) { return flag == "kafka" || flag == "kafka-secret"; }

bool Gathers(CLI::Option* option) { return IsKafka(option->get_single_name()); }

void Fill(CLI::Option& option, const std::vector<std::string>& values, const std::string& origin) {
  if (option.count() > 0 && !Gathers(&option)) return;
  try {
    option.clear();
    option.add_result(values);
    option.run_callback();
  } catch (const CLI::ParseError& error) {
    throw CLI::ValidationError(origin, error.what());
  }
}

void FillFromVariable(CLI::Option& option) {
  const std::string name = VariableOf(option.get_single_name());
  const char* value = secure_getenv(name.c_str());
  if (value == nullptr || *value == '\0') return;
  // A setting's value may hold commas, so each is on a line of its own.
  const std::vector<std::string> settings =
      absl::StrSplit(value, absl::ByAnyChar("\r\n"), absl::SkipWhitespace());
  Fill(option, Gathers(&option) ? settings : std::vector<std::string>{value}, name);
}

// The file's lines, cleaned as those of a deltas file are.
std::string ReadText(const std::string& path) {
  constexpr size_t kMostBytes = size_t{1} << 20;
  const auto check = [](const absl::Status& status) {
    if (!status.ok()) throw CLI::ValidationError("--config", std::string(status.message()));
  };
  absl::StatusOr<LineReader> lines = LineReader::Open(path);
  check(lines.status());
  std::string text;
  const auto add = [&](std::string_view line) {
    if (text.empty()) check(CheckFirstLine(line));
    absl::StrAppend(&text, LineContent(line), "\n");
  };
  for (auto fill = LineReader::Fill::kNotYet; fill != LineReader::Fill::kEnd;) {
    const absl::StatusOr<LineReader::Fill> next = lines->Refill(std::chrono::seconds(1));
    check(next.status());
    fill = *next;
    while (const auto line = lines->NextLine()) add(*line);
    if (text.size() + lines->Tail().size() > kMostBytes) {
      check(absl::OutOfRangeError("the file is over the limit of 1 MiB"));
    }
  }
  add(lines->Tail());
  return text;
}

}  // namespace

std::string VariableOf(std::string_view flag) {
  return "GRAPHSINK_" + absl::AsciiStrToUpper(absl::StrReplaceAll(flag, {{"-", "_"}}));
}

void FillFlag(CLI::App& app, const std::string& flag, const std::vector<std::string>& values,
              const std::string& origin) {
  Fill(*app.get_option("--" + flag), values, origin);
}

void FillKafkaFromVariables(CLI::App& app) {
  for (CLI::Option* option : app.get_options(Gathers)) FillFromVariable(*option);
}

void FillFromVariables(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) {
    if (!option->nonpositional() || option == app.get_help_ptr() || Gathers(option)) continue;
    FillFromVariable(*option);
  }
}

void FillFromFile(CLI::App& app, const std::string& path) {
  const std::string origin = Printable(path);
  const absl::StatusOr<std::string> plain = PlainToml(ReadText(path));
  if (!plain.ok()) throw CLI::ValidationError(origin, std::string(plain.status().message()));
  std::istringstream text(*plain);
  std::vector<CLI::ConfigItem> items;
  try {
    items = CLI::ConfigTOML().from_config(text);
  } catch (const std::exception& error) {
    throw CLI::ValidationError(origin, absl::StrCat("not valid TOML: ", error.what()));
  }
  for (CLI::ConfigItem& item : items) {
    // These mark the start and end of a section.
    if (item.name == "++" || item.name == "--") continue;
    const std::string written = item.fullname();
    std::string flag = absl::StrReplaceAll(written, {{"_", "-"}});
    if (const size_t dot = flag.find('.');
        dot != std::string::npos && IsKafka(flag.substr(0, dot))) {
      flag.resize(dot);
      item.inputs = {absl::StrCat(written.substr(dot + 1), "=", CLI::detail::join(item.inputs))};
    }
    CLI::Option* option = app.get_option_no_throw("--" + flag);
    if (option == nullptr || flag == "config" || flag == "help") {
      // What follows the first word of a line without "=" may be a secret.
      throw CLI::ValidationError(
          origin,
          absl::StrCat("unknown key ", Quoted(written.substr(0, written.find_first_of(" :"))),
                       "; write KEY = VALUE, where KEY is a flag of `graphsink run`"));
    }
    Fill(*option, item.inputs, origin);
  }
}

}  // namespace graphsink::cli
