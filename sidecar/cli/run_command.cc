#include <filesystem>
#include <memory>
#include <random>

#include "absl/strings/str_cat.h"
#include "cli/ankka.h"
#include "cli/commands.h"
#include "cli/config.h"
#include "cli/flags.h"
#include "cli/logging.h"
#include "cli/run.h"
#include "cli/security_flags.h"
#include "delta/delta_parser.h"
#include "delta/printable.h"

namespace graphsink::cli {
namespace {

struct RunFlags {
  RunOptions options;
  std::string config;
  std::string mapping;
  bool records = false;
  int dead_letter_limit = 100;
  AnkkaSink ankka;
  Secure secure_server;
  Secure secure_client;
};

std::string CheckName(const std::string& name) {
  const bool plain = !name.empty() && Printable(name, name.size()) == name;
  return plain ? "" : "must be printable text, and not empty";
}

void AddSourceFlags(CLI::App& app, RunOptions& options) {
  app.option_defaults()->group("Source");
  AddKafka(app, options.topics.kafka);
  AddTopics(app, options.topics.topics, "A topic to read");
  app.add_option("--file", options.file, "A JSON Lines file in place of Kafka; - is stdin")
      ->type_name("PATH");
  app.add_flag("--push", options.pipeline.sink.push,
               "Also take records from Sink.Ingest and POST /v1/records");
  const auto set_consumer = [&options](const std::string& text) {
    options.command_is_consumer = text == "command";
    if (!options.command_is_consumer) options.consumer = ParseAddress("--consumer", text);
  };
  app.add_option_function<std::string>(
         "--consumer", set_consumer,
         "What turns records into elements: unix:PATH, HOST:PORT, or `command` for COMMAND")
      ->type_name("ADDRESS");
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

void AddMappingFlags(CLI::App& app, RunFlags& flags) {
  app.add_option("--mapping", flags.mapping, "A YAML file that turns JSON events into elements")
      ->type_name("PATH");
  app.add_flag("--records", flags.records, kRecordsHelp);
}

void AddStoreFlags(CLI::App& app, RunOptions& options) {
  SinkSettings& sink = options.pipeline.sink;
  app.option_defaults()->group("Store");
  const auto set_store = [&options](const std::string& text) {
    // With a number after it, "topic" is a host.
    if (text.starts_with("topic:") && !rpc::Address::Parse(text).ok()) {
      options.store_topic = text.substr(text.find(':') + 1);
      if (options.store_topic.empty()) throw CLI::ValidationError("--store", "give topic:NAME");
    } else if (text != "memory") {
      const absl::StatusOr<rpc::Address> address = rpc::Address::Parse(text);
      if (!address.ok()) {
        throw CLI::ValidationError(
            "--store",
            absl::StrCat(
                address.status().message(),
                ", or for a database end with `-- graphsink-neo4j` or `-- graphsink-postgres`"));
      }
      options.store = *address;
    }
  };
  app.add_option_function<std::string>("--store", set_store,
                                       "memory (the default), unix:PATH, HOST:PORT or topic:NAME")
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
      "How long one call to the store or the consumer may take [30s]");
}

void AddBadRecordFlags(CLI::App& app, RunFlags& flags) {
  app.option_defaults()->group("Bad records");
  AddSkips(app, flags.options.pipeline.sink.skips);
  app.add_option("--dead-letter-topic", flags.options.dead_letter_topic,
                 "Set blamed records aside there, rather than hold their partitions")
      ->type_name("NAME");
  app.add_option("--dead-letter-limit", flags.dead_letter_limit,
                 "Hold a partition after this many dead letters in a row")
      ->check(UpTo(INT32_MAX))
      ->capture_default_str();
}

void AddProcessFlags(CLI::App& app, RunFlags& flags) {
  RunOptions& options = flags.options;
  app.option_defaults()->group("Process");
  options.listen = ParseAddress("--listen", kDefaultSinkAddress);
  AddAddress(app, "--listen", options.listen, "Where to serve the status and queries")
      ->default_str(kDefaultSinkAddress);
  const auto set_http = [&options](const std::string& text) {
    const absl::StatusOr<rpc::Address> address = rpc::Address::Parse(text);
    if (!address.ok() || !address->socket_path.empty()) {
      throw CLI::ValidationError("--http", "give HOST:PORT, or :PORT for loopback");
    }
    options.http = *address;
  };
  app.add_option_function<std::string>("--http", set_http,
                                       "Where to serve probes, metrics and pushes")
      ->type_name("HOST:PORT");
  const auto set_log_format = [](const std::string& format) {
    if (format == "json") LogAsJson();
  };
  app.add_option_function<std::string>("--log-format", set_log_format, "[text]")
      ->check(CLI::IsMember({"text", "json"}));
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

// They rank below every other source of a flag.
absl::Status FillFromAnkka(CLI::App& app, RunFlags& flags) {
  if (!flags.options.file.empty()) return absl::OkStatus();
  absl::StatusOr<AnkkaSink> ankka = ReadAnkkaVariables(secure_getenv);
  if (!ankka.ok()) return ankka.status();
  for (const auto& [flag, values, variable] : ankka->defaults) {
    FillFlag(app, flag, values, variable);
  }
  flags.ankka = *std::move(ankka);
  return absl::OkStatus();
}

absl::Status CheckExportSparesInputs(const RunFlags& flags) {
  for (const auto& [flag, path] :
       {std::pair("--file", flags.options.file), std::pair("--mapping", flags.mapping),
        std::pair("--config", flags.config)}) {
    if (std::error_code absent;
        std::filesystem::equivalent(path, flags.options.export_path, absent)) {
      return absl::InvalidArgumentError(
          absl::StrCat("--export would write over ", flag, "; give another path"));
    }
  }
  return absl::OkStatus();
}

void SecureAddresses(RunFlags& flags) {
  RunOptions& options = flags.options;
  flags.secure_server(options.listen);
  if (options.http) flags.secure_server(*options.http);
  if (options.store) flags.secure_client(*options.store);
  if (options.consumer) flags.secure_client(*options.consumer);
}

absl::Status LoadMapping(RunFlags& flags) {
  RunOptions& options = flags.options;
  if (flags.records) options.line_format = LineFormat::kRecords;
  if (flags.mapping.empty()) return absl::OkStatus();
  if (!flags.records) options.line_format = LineFormat::kEvents;
  const auto mapping = Mapping::Load(flags.mapping);
  if (!mapping.ok()) return mapping.status();
  options.mapping = *mapping;
  if (options.topics.topics.empty() && options.file.empty() && !options.pipeline.sink.push &&
      !options.topics.kafka.brokers.empty()) {
    auto named = options.mapping->TopicsToRead();
    if (!named.ok()) return named.status();
    options.topics.topics = *std::move(named);
  }
  return absl::OkStatus();
}

// What follows from the flags.
void Derive(const CLI::App& app, RunFlags& flags) {
  RunOptions& options = flags.options;
  SinkSettings& sink = options.pipeline.sink;
  TopicOptions& topics = options.topics;
  if (options.store_topic.empty() && topics.group.empty() && !flags.ankka.service.empty()) {
    topics.commit_if_private = true;
    topics.group = flags.ankka.Group(sink.version);
  } else if (options.store_topic.empty()) {
    topics.commit_if_private = !topics.group.empty();
    if (topics.group.empty()) topics.group = sink.name;
    if (sink.version > 1) absl::StrAppend(&topics.group, "-v", sink.version);
  } else if (topics.group.empty()) {
    // It has no version, so that an old and a new one never publish side by side.
    topics.group = absl::StrCat(sink.name, "-to-", options.store_topic);
  }
  const bool consumer = options.consumer || options.command_is_consumer;
  topics.deltas = !consumer && !options.mapping;
  topics.kafka.read_headers = consumer || !options.dead_letter_topic.empty() ||
                              (options.mapping && options.mapping->needs_headers());
  if (!options.dead_letter_topic.empty()) sink.dead_letter_limit = flags.dead_letter_limit;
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
  AddMappingFlags(app, *flags);
  AddStoreFlags(app, flags->options);
  AddBadRecordFlags(app, *flags);
  AddProcessFlags(app, *flags);
  flags->secure_server = AddSidecarServerSecurity(app);
  flags->secure_client = AddStoreClientSecurity(app);
  app.usage("Usage: graphsink run [OPTIONS] [-- COMMAND...]");
  app.footer(
      "COMMAND is started as the store, with the address to serve in GRAPHSINK_STORE. Each flag is "
      "also a variable: --sink-version is GRAPHSINK_SINK_VERSION.");

  return [flags, &app](const StoreCommand& store_command) {
    flags->options.command = store_command;
    FillFromVariables(app);
    if (!flags->config.empty()) FillFromFile(app, flags->config);
    if (absl::Status status = FillFromAnkka(app, *flags); !status.ok()) return status;
    if (absl::Status status = LoadMapping(*flags); !status.ok()) return status;
    Derive(app, *flags);
    const std::string_view mistake = MistakeIn(flags->options);
    if (!mistake.empty()) return absl::InvalidArgumentError(mistake);
    if (absl::Status status = CheckExportSparesInputs(*flags); !status.ok()) return status;
    if (const auto& mapping = flags->options.mapping) {
      absl::Status status = mapping->CheckTopics(flags->options.topics.topics);
      if (!status.ok()) return status;
    }
    SecureAddresses(*flags);
    return RunSidecar(flags->options);
  };
}

}  // namespace graphsink::cli
