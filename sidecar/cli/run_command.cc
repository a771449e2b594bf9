#include <algorithm>
#include <memory>
#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "cli/commands.h"
#include "cli/config.h"
#include "cli/flags.h"
#include "cli/run.h"
#include "delta/delta_parser.h"
#include "delta/printable.h"

namespace graphsink::cli {
namespace {

struct RunFlags {
  RunOptions options;
  std::string config;
};

std::string CheckName(const std::string& name) {
  const bool plain = !name.empty() && Printable(name, name.size()) == name;
  return plain ? "" : "must be printable text, and not empty";
}

void AddSourceFlags(CLI::App& app, RunOptions& options) {
  app.option_defaults()->group("Source");
  AddKafka(app, options.topics.kafka);
  app.add_option("--topic", options.topics.topics, "A topic of graph deltas; may repeat")
      ->type_name("NAME")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--file", options.file, "A JSON Lines file in place of Kafka; - is stdin")
      ->type_name("PATH");
  app.add_option("--group", options.topics.group,
                 "The consumer group. A shared store's is the sink's name by default, and a "
                 "private store has none")
      ->type_name("NAME")
      ->check(CheckName);
  app.add_flag("--accept-gap", options.topics.accept_gap,
               "Read on where the topic has lost records that the store never had");
  app.add_option("--readers", options.topics.readers, "Threads that read from Kafka")
      ->check(UpTo(64))
      ->capture_default_str();
}

void AddStoreFlags(CLI::App& app, RunOptions& options) {
  SinkSettings& sink = options.pipeline.sink;
  app.option_defaults()->group("Store");
  const auto set_store = [&options](const std::string& text) {
    if (text != "memory") options.store = ParseAddress("--store", text);
  };
  app.add_option_function<std::string>("--store", set_store,
                                       "memory (the default), unix:PATH or HOST:PORT")
      ->type_name("ADDRESS");
  app.add_option("--name", sink.name, "The sink's name, which the store's checkpoints are under")
      ->type_name("NAME")
      ->check(CheckName)
      ->capture_default_str();
  app.add_option("--sink-version", sink.version, "Raise it to read everything again")
      ->check(UpTo(INT32_MAX))
      ->capture_default_str();
  app.add_flag("--parallel,!--no-parallel", sink.parallel,
               "With --no-parallel, the store gets one call at a time, each from one partition");
  app.add_option("--batch-rows", sink.batch_rows, "The most deltas in a batch [the store's choice]")
      ->check(UpTo(INT32_MAX));
  app.add_option("--batch-bytes", sink.batch_bytes,
                 "The most bytes in a batch [the store's choice, or 1MiB]")
      ->transform(SizeUpTo(kMaxRecordBytes >> 20))
      ->type_name("SIZE");
  app.add_option("--max-buffer", options.pipeline.max_buffer_bytes,
                 "The most memory for deltas that wait for the store [64MiB]")
      ->transform(SizeUpTo(1 << 20))
      ->type_name("SIZE");
  AddDuration(
      app, "--max-wait", [&sink](Duration wait) { sink.max_wait = wait; },
      "How long a batch waits to fill up [0s]", Duration::zero());
  AddDuration(
      app, "--store-timeout", [&options](Duration limit) { options.store_timeout = limit; },
      "How long one ApplyDelta may take [30s]");
}

void AddProcessFlags(CLI::App& app, RunFlags& flags) {
  RunOptions& options = flags.options;
  app.option_defaults()->group("Process");
  options.listen = ParseAddress("--listen", kDefaultSinkAddress);
  AddAddress(app, "--listen", options.listen, "Where to serve the status and queries")
      ->default_str(kDefaultSinkAddress);
  app.add_flag(
      "--once", options.pipeline.once,
      "Stop when all that was there at the start is applied (exit 0) or cannot be (exit 1)");
  AddDuration(
      app, "--idle-timeout", [&options](Duration limit) { options.pipeline.idle_timeout = limit; },
      "Stop when nothing has been applied for this long: exit 0 if caught up, and 1 if not");
  app.add_option("--export", options.export_path, "Write the store out on stopping; - is stdout")
      ->type_name("PATH");
  app.add_option("--config", flags.config, "A TOML file whose keys are these flags")
      ->type_name("PATH");
}

absl::Status CheckSource(const RunOptions& options) {
  const bool topics = !options.topics.topics.empty();
  std::string_view mistake;
  if (topics && !options.file.empty()) mistake = "give --topic or --file, not both";
  if (topics && options.topics.kafka.brokers.empty()) mistake = "--topic needs --brokers HOST:PORT";
  if (!topics && options.file.empty()) {
    mistake = "nothing to read; give --brokers HOST:PORT --topic NAME, or --file PATH";
  }
  std::error_code absent;
  if (std::filesystem::equivalent(options.file, options.export_path, absent)) {
    mistake = "--export would write over --file; give another path";
  }
  return mistake.empty() ? absl::OkStatus() : absl::InvalidArgumentError(mistake);
}

// What follows from the flags.
void Derive(const CLI::App& app, RunOptions& options) {
  SinkSettings& sink = options.pipeline.sink;
  TopicOptions& topics = options.topics;
  for (std::string& topic : topics.topics) absl::StripAsciiWhitespace(&topic);
  std::ranges::sort(topics.topics);
  topics.topics.erase(std::ranges::unique(topics.topics).begin(), topics.topics.end());
  topics.commit_if_private = !topics.group.empty();
  if (topics.group.empty()) topics.group = sink.name;
  if (sink.version > 1) absl::StrAppend(&topics.group, "-v", sink.version);
  topics.sink_version = sink.version;
  if (!sink.parallel) topics.readers = 1;
  sink.seed = std::random_device()();
  // Batch jobs often run side by side, and seldom need their status.
  options.listen_optional =
      app.count("--listen") == 0 && (options.pipeline.once || options.pipeline.idle_timeout);
}

}  // namespace

Action RunCommand(CLI::App& app) {
  const auto flags = std::make_shared<RunFlags>();
  AddSourceFlags(app, flags->options);
  AddStoreFlags(app, flags->options);
  AddProcessFlags(app, *flags);
  app.usage("Usage: graphsink run [OPTIONS] [-- COMMAND...]");
  app.footer(
      "COMMAND is started as the store, with the address to serve in GRAPHSINK_STORE. Each flag is "
      "also a variable: --sink-version is GRAPHSINK_SINK_VERSION.");

  return [flags, &app](const StoreCommand& store_command) {
    flags->options.store_command = store_command;
    FillFromVariables(app);
    if (!flags->config.empty()) FillFromFile(app, flags->config);
    if (absl::Status status = CheckSource(flags->options); !status.ok()) return status;
    Derive(app, flags->options);
    return RunSidecar(flags->options);
  };
}

}  // namespace graphsink::cli
